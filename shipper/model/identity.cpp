#include "model/identity.h"

#include <fmt/core.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"

namespace pgsluice {
namespace {

constexpr uint32_t format_version = 1;
constexpr std::string_view output_letters = "srtkxe";  // In the order of Output.

}  // namespace

IdentityFormat::IdentityFormat(const SourceId& source)
    : source_(fmt::format("{};{};", source.system_id, source.slot)),
      prefix_(fmt::format("{};{}", format_version, source_)) {}

void IdentityFormat::append(Buffer& out, const Identity& identity) const {
  out.append(prefix_);
  append_position(out, identity.position);
  out.append(';');
  out.append(output_letters[static_cast<size_t>(identity.output)]);
  out.append_number(identity.ordinal);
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
  const auto position = parse_position(take_until(header, ';'));
  if (!position || header.empty()) return std::nullopt;
  const size_t output = output_letters.find(header.front());
  const auto ordinal = parse_number<uint32_t>(header.substr(1));
  if (output == std::string_view::npos || !ordinal) return std::nullopt;
  return Identity{*position, static_cast<Output>(output), *ordinal};
}

}  // namespace pgsluice
