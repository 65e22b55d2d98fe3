// Telling a certificate that was refused from a connection that merely broke.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace pgsluice {

// libpq and librdkafka pass on only OpenSSL's words, which are never translated.
inline bool is_certificate_refusal(std::string_view message) {
  constexpr std::array phrases{"certificate verify failed", "certificate required",
                               "certificate unknown",       "certificate expired",
                               "bad certificate",           "unknown ca"};
  return std::any_of(phrases.begin(), phrases.end(),
                     [&](const char* phrase) { return message.contains(phrase); });
}

}  // namespace pgsluice
