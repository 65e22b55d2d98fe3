// Intervals, from the server's ISO 8601 text.
#include <array>
#include <cmath>
#include <limits>

#include "base/bytes.h"
#include "base/text.h"
#include "encode/debezium/conversion.h"

namespace pgsluice {
namespace {

constexpr std::array<std::string_view, 6> units{"Y", "M", "DT", "H", "M", "S"};

// A number for each of the units.
std::array<std::string_view, 6> parts_of(std::string_view text) {
  std::array<std::string_view, 6> parts{"0", "0", "0", "0", "0", "0"};
  ensure(take_until(text, 'P').empty(), "an interval is in the ISO 8601 style");
  for (bool in_time = false; !text.empty();) {
    const size_t end = text.find_first_of("YMDTHS");
    ensure(end != std::string_view::npos, "each part of an interval has a unit");
    in_time |= text[end] == 'T';
    if (text[end] != 'T') {
      const size_t unit = std::string_view("YMDHMS").find(text[end], in_time ? 3 : 0);
      ensure(unit != std::string_view::npos, "an interval's days come before its time");
      parts.at(unit) = text.substr(0, end);
    }
    text.remove_prefix(end + 1);
  }
  return parts;
}

void write_interval_text(Writer& to, const Schema& schema, std::string_view text) {
  if (text.ends_with("infinity")) return to.text(schema, text);
  Buffer& all = scratch<Intervals>();
  all.append('P');
  size_t unit = 0;
  for (const std::string_view part : parts_of(text)) {
    all.append(part);
    all.append(units.at(unit++));
  }
  to.text(schema, all.view());
}

double seconds_in(std::string_view text) {
  const double sign = text.starts_with('-') ? -1 : 1;
  const auto whole = number_in<double>(take_until(text, '.'));
  double microseconds = 0;
  for (size_t i = 0; i < 6; ++i)
    microseconds = microseconds * 10 + (i < text.size() ? text[i] - '0' : 0);
  return whole + sign * microseconds / 1e6;
}

// Debezium's own steps, since their rounding shows in the last digit.
double microseconds_in(std::string_view text) {
  if (text.ends_with("infinity")) return number_in<double>(text);
  const auto parts = parts_of(text);
  const auto part = [&](size_t unit) { return number_in<double>(parts.at(unit)); };
  const double days = (part(0) * 12 + part(1)) * 30.4375 + part(2);
  return (((days * 24 + part(3)) * 60 + part(4)) * 60 + seconds_in(parts[5])) * 1e6;
}

void write_count(Writer& to, const Schema& schema, std::string_view text) {
  using Limits = std::numeric_limits<int64_t>;
  const double count = microseconds_in(text);
  if (std::isinf(count)) return to.integer(schema, count > 0 ? Limits::max() : Limits::min());
  if (std::isnan(count) || std::abs(count) >= 0x1p63) {
    throw Error(ErrorKind::undeliverable, "the interval is too long to count in 64 bits",
                R"(Set output.intervals = "string", or set dead_letter.topic.)");
  }
  to.integer(schema, static_cast<int64_t>(count));
}

}  // namespace

Conversion interval_conversion(Intervals mode) {
  if (mode == Intervals::string)
    return {named(Schema::Kind::string, "io.debezium.time.Interval"), write_interval_text, "PT0S"};
  return {named(Schema::Kind::int64, "io.debezium.time.MicroDuration"), write_count, "PT0S"};
}

}  // namespace pgsluice
