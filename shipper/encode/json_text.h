// JSON strings.
#pragma once

#include <string>
#include <string_view>

#include "base/buffer.h"

namespace pgsluice {

// In quotes and escaped. The text must be UTF-8.
void append_json_string(Buffer& out, std::string_view text);
std::string json_string(std::string_view text);

}  // namespace pgsluice
