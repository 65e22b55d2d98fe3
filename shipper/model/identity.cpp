#include "model/identity.h"

#include <fmt/core.h>

#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"

namespace pgsluice {
namespace {

constexpr uint32_t format_version = 1;
constexpr std::string_view copy_label = "copy:";
constexpr std::string_view output_letters = "srtkxebc";  // In the order of Output.

}  // namespace

IdentityFormat::IdentityFormat(const SourceId& source)
    : source_(fmt::format("{};{};", source.system_id, source.slot)),
      prefix_(fmt::format("{};{}", format_version, source_)) {}

void IdentityFormat::append(Buffer& out, const Identity& identity) const {
  out.append(prefix_);
  if (identity.copy.empty()) {
    append_position(out, identity.position);
  } else {
    out.append(copy_label);
    out.append(identity.copy);
  }
  out.append(';');
  out.append(output_letters[std::to_underlying(identity.output)]);
  out.append_number(identity.ordinal);
  if (identity.copy.empty()) return;
  out.append(';');
  out.append(identity.row);
}

std::optional<Identity> IdentityFormat::parse(std::string_view header) const {
  const auto version = parse_number<uint32_t>(take_until(header, ';'));
  if (!version || !header.starts_with(source_)) return std::nullopt;
  if (*version > format_version) {
    throw Error(ErrorKind::permanent,
                fmt::format("Kafka holds records of this slot with identity format {}, and this "
                            "pgsluice reads formats up to {}",
                            *version, format_version),
                "Run the newer pgsluice that wrote them.");
  }
  header.remove_prefix(source_.size());
  const std::string_view place = take_until(header, ';');
  const std::string_view copy =
      place.starts_with(copy_label) ? place.substr(copy_label.size()) : "";
  const auto position = copy.empty() ? parse_position(place) : Position();
  const std::string_view which = copy.empty() ? std::exchange(header, {}) : take_until(header, ';');
  if (!position || which.empty()) return std::nullopt;
  const size_t output = output_letters.find(which.front());
  const auto ordinal = parse_number<uint32_t>(which.substr(1));
  if (output == std::string_view::npos || !ordinal) return std::nullopt;
  return Identity{*position, static_cast<Output>(output), *ordinal, copy, header};
}

}  // namespace pgsluice
