// Dates, times and timestamps.
#include <chrono>
#include <limits>

#include "base/bytes.h"
#include "base/text.h"
#include "encode/debezium/conversion.h"
#include "model/calendar.h"

namespace pgsluice {
namespace {

using Kind = Schema::Kind;
using Limits = std::numeric_limits<int64_t>;

constexpr int64_t second_us = 1'000'000;
constexpr int64_t day_us = 86'400 * second_us;
constexpr int32_t days_before_2000 = 10'957;

enum class Unit { milli, micro, nano };

Schema of_debezium(Kind kind, std::string_view name) {
  return named(kind, "io.debezium.time." + std::string(name));
}

Unit unit_of(int32_t precision, Times mode) {
  if (mode == Times::nanoseconds) return Unit::nano;
  if (mode == Times::microseconds) return Unit::micro;
  return mode == Times::connect || precision <= 3 ? Unit::milli : Unit::micro;
}

Schema counted(Unit unit, Kind in_milliseconds, const std::string& name) {
  if (unit == Unit::milli) return of_debezium(in_milliseconds, name);
  return of_debezium(Kind::int64, (unit == Unit::micro ? "Micro" : "Nano") + name);
}

// Java pads a year to four digits only, and a fraction to the column's precision.
void write_iso(Writer& to, const Schema& schema, std::string_view iso, int32_t precision = 0) {
  Buffer& text = scratch<Times>();
  if (iso.starts_with('+') || iso.starts_with('-')) {
    text.append(iso.front());
    iso.remove_prefix(1);
    while (iso.starts_with('0') && iso.find('-') > 4) iso.remove_prefix(1);
  }
  text.append(iso);
  const size_t point = iso.find('.');
  if (precision > 0 && point == std::string_view::npos) text.append('.');
  const size_t digits = point == std::string_view::npos ? 0 : iso.size() - point - 1;
  for (size_t i = digits; i < static_cast<size_t>(precision); ++i) text.append('0');
  text.append('Z');
  to.text(schema, text.view());
}

std::string_view iso_timestamp(int64_t since_2000) {
  Buffer& text = scratch<Unit>();
  append_timestamp(text, since_2000, false);
  return text.view();
}

void write_iso_time(Writer& to, const Schema& schema, int64_t of_day) {
  write_iso(to, schema, of_day == day_us ? "24:00:00" : iso_timestamp(of_day).substr(11));
}

int64_t time_of_day(std::string_view time) {
  Buffer& text = scratch<Unit>();
  text.append("2000-01-01 ");
  text.append(time);
  return parse_timestamp(text.view());
}

int64_t days_since_1970(std::string_view bytes) {
  const auto days = read_big_endian<int32_t>(bytes);
  if (days == std::numeric_limits<int32_t>::max()) return 2'146'033'979;
  if (days == std::numeric_limits<int32_t>::min()) return -2'147'472'691;
  return days + days_before_2000;
}

int64_t count_since_1970(int64_t since_2000, Unit unit) {
  constexpr int64_t offset_us = days_before_2000 * day_us;
  const bool infinite = since_2000 == Limits::max() || since_2000 == Limits::min();
  if (unit == Unit::milli) {
    if (infinite) return since_2000 > 0 ? 9'223'372'036'825'200'000 : -9'223'372'036'832'400'000;
    using namespace std::chrono;
    return floor<milliseconds>(microseconds(since_2000)).count() + offset_us / 1000;
  }
  if (infinite) return since_2000;
  int64_t count = 0;
  if (__builtin_add_overflow(since_2000, offset_us, &count) ||
      __builtin_mul_overflow(count, unit == Unit::nano ? 1000 : 1, &count)) {
    throw Error(ErrorKind::undeliverable, "the timestamp is too far from 1970 to count in 64 bits",
                R"(Set output.times = "isostring", or set dead_letter.topic.)");
  }
  return count;
}

void write_iso_timestamp(Writer& to, const Schema& schema, std::string_view bytes) {
  const auto count = read_big_endian<int64_t>(bytes);
  if (count == Limits::max()) return to.text(schema, "+292278994-08-16T23:00:00Z");
  if (count == Limits::min()) return to.text(schema, "-292275055-05-16T23:00:00Z");
  write_iso(to, schema, iso_timestamp(count));
}

void write_iso_date(Writer& to, const Schema& schema, std::string_view bytes) {
  Buffer& text = scratch<Unit>();
  append_date(text, read_big_endian<int32_t>(bytes));
  if (text.view() == "infinity") return to.text(schema, "+5877611-06-21Z");
  write_iso(to, schema, text.view() == "-infinity" ? "-5877611-06-22" : text.view());
}

void write_timetz(Writer& to, const Schema& schema, std::string_view text) {
  const size_t sign = text.find_last_of("+-");
  ensure(sign != std::string_view::npos, "a timetz has an offset");
  std::string_view zone = text.substr(sign + 1);
  int64_t offset_s = 0;
  for (int part = 0; part < 3; ++part)
    offset_s = offset_s * 60 + (zone.empty() ? 0 : number_in<uint8_t>(take_until(zone, ':')));
  const int64_t local = time_of_day(text.substr(0, sign));
  const int64_t utc = local + (text[sign] == '-' ? offset_s : -offset_s) * second_us;
  write_iso_time(to, schema, offset_s == 0 ? local : (utc + day_us) % day_us);
}

}  // namespace

Conversion date_conversion(Times mode) {
  const std::string zero = held_bytes(Type::date, "1970-01-01");
  if (mode == Times::isostring) return {of_debezium(Kind::string, "IsoDate"), write_iso_date, zero};
  return {
      mode == Times::connect ? named(Kind::int32, connect_date) : of_debezium(Kind::int32, "Date"),
      [](Writer& to, const Schema& schema, std::string_view bytes) {
        to.integer(schema, days_since_1970(bytes));
      },
      zero};
}

Conversion time_conversion(int32_t precision, Times mode) {
  if (mode == Times::isostring) {
    return {of_debezium(Kind::string, "IsoTime"),
            [](Writer& to, const Schema& schema, std::string_view text) {
              write_iso_time(to, schema, time_of_day(text));
            },
            "00:00:00"};
  }
  const Unit unit =
      mode == Times::adaptive_time_microseconds ? Unit::micro : unit_of(precision, mode);
  return {mode == Times::connect ? named(Kind::int32, connect_time)
                                 : counted(unit, Kind::int32, "Time"),
          [unit](Writer& to, const Schema& schema, std::string_view text) {
            const int64_t count = time_of_day(text) * (unit == Unit::nano ? 1000 : 1);
            to.integer(schema, unit == Unit::milli ? count / 1000 : count);
          },
          "00:00:00"};
}

Conversion timestamp_conversion(int32_t precision, Times mode) {
  const std::string zero = held_bytes(Type::timestamp, "1970-01-01 00:00:00");
  if (mode == Times::isostring)
    return {of_debezium(Kind::string, "IsoTimestamp"), write_iso_timestamp, zero};
  const Unit unit = unit_of(precision, mode);
  return {mode == Times::connect ? named(Kind::int64, connect_timestamp)
                                 : counted(unit, Kind::int64, "Timestamp"),
          [unit](Writer& to, const Schema& schema, std::string_view bytes) {
            to.integer(schema, count_since_1970(read_big_endian<int64_t>(bytes), unit));
          },
          zero};
}

Conversion timestamptz_conversion(int32_t precision) {
  return {of_debezium(Kind::string, "ZonedTimestamp"),
          [precision](Writer& to, const Schema& schema, std::string_view bytes) {
            // Its zero has no fraction at any precision.
            if (bytes.empty()) return to.text(schema, "1970-01-01T00:00:00Z");
            const std::string_view iso = iso_timestamp(read_big_endian<int64_t>(bytes));
            if (iso.ends_with("infinity")) return to.text(schema, iso);
            write_iso(to, schema, iso, precision);
          }};
}

Conversion timetz_conversion() {
  return {of_debezium(Kind::string, "ZonedTime"), write_timetz, "00:00:00+00"};
}

}  // namespace pgsluice
