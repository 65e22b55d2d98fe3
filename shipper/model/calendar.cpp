#include "model/calendar.h"

#include <fmt/core.h>

#include <chrono>
#include <cstdlib>
#include <limits>
#include <optional>

#include "base/bytes.h"
#include "base/text.h"

namespace pgsluice {
namespace {

namespace chrono = std::chrono;

// The standard calendar ends at year 32767 and PostgreSQL's goes on, but it repeats every era.
constexpr int64_t era_years = 400;
constexpr int64_t era_days = 146'097;
constexpr int64_t second_us = 1'000'000;
constexpr int64_t day_us = 86'400 * second_us;
constexpr int64_t last_day = 106'751'982;  // Of timestamps: 294276-12-31.
constexpr chrono::sys_days epoch = chrono::year(2000) / 1 / 1;

char* write_two_digits(char* out, char separator, unsigned number) {
  if (separator != 0) *out++ = separator;
  *out++ = static_cast<char>('0' + number / 10);
  *out++ = static_cast<char>('0' + number % 10);
  return out;
}

void append_day(Buffer& out, int64_t days) {
  const chrono::year_month_day date = epoch + chrono::days(days % era_days);
  const int64_t year = static_cast<int>(date.year()) + days / era_days * era_years;
  char* end = out.reserve(sizeof "+5874897-12-31");
  if (year >= 0 && year <= 9999) {
    end = write_two_digits(end, 0, static_cast<unsigned>(year / 100));
    end = write_two_digits(end, 0, static_cast<unsigned>(year % 100));
  } else {
    end = fmt::format_to(end, "{:+07}", year);
  }
  end = write_two_digits(end, '-', static_cast<unsigned>(date.month()));
  out.commit(write_two_digits(end, '-', static_cast<unsigned>(date.day())));
}

void append_time_of_day(Buffer& out, int64_t microseconds) {
  const auto seconds = static_cast<unsigned>(microseconds / second_us);
  const auto fraction = static_cast<unsigned>(microseconds % second_us);
  char* end = write_two_digits(out.reserve(sizeof "T23:59:59.999999"), 'T', seconds / 3600);
  end = write_two_digits(end, ':', seconds / 60 % 60);
  end = write_two_digits(end, ':', seconds % 60);
  if (fraction != 0) {
    end = write_two_digits(end, '.', fraction / 10'000);
    end = write_two_digits(end, 0, fraction / 100 % 100);
    end = write_two_digits(end, 0, fraction % 100);
    while (end[-1] == '0') --end;
  }
  out.commit(end);
}

template <class Count>
bool append_infinity(Buffer& out, Count count) {
  using Limits = std::numeric_limits<Count>;
  if (count != Limits::max() && count != Limits::min()) return false;
  out.append(count > 0 ? "infinity" : "-infinity");
  return true;
}

template <class Count>
std::optional<Count> parse_infinity(std::string_view text) {
  if (text == "infinity") return std::numeric_limits<Count>::max();
  if (text == "-infinity") return std::numeric_limits<Count>::min();
  return std::nullopt;
}

int64_t take_number(std::string_view& text, char separator) {
  const auto number = parse_number<uint32_t>(take_until(text, separator));
  ensure(number.has_value(), "dates and times are in the ISO style");
  return number.value_or(0);
}

int64_t take_day(std::string_view& text) {
  const bool before_christ = text.ends_with(" BC");
  const int64_t written_year = take_number(text, '-');
  const int64_t year = before_christ ? 1 - written_year : written_year;
  const auto month = static_cast<int>(take_number(text, '-'));
  const auto day = static_cast<int>(take_number(text, ' '));
  const chrono::sys_days date = chrono::year(static_cast<int>(year % era_years)) / month / day;
  return (date - epoch).count() + year / era_years * era_days;
}

}  // namespace

void append_date(Buffer& out, int32_t days) {
  if (!append_infinity(out, days)) append_day(out, days);
}

void append_timestamp(Buffer& out, int64_t microseconds, bool utc) {
  if (append_infinity(out, microseconds)) return;
  const int64_t days = chrono::floor<chrono::days>(chrono::microseconds(microseconds)).count();
  append_day(out, days);
  append_time_of_day(out, (microseconds % day_us + day_us) % day_us);
  if (utc) out.append('Z');
}

int32_t parse_date(std::string_view text) {
  if (const auto infinity = parse_infinity<int32_t>(text)) return *infinity;
  return static_cast<int32_t>(take_day(text));
}

int64_t parse_timestamp(std::string_view text) {
  if (const auto infinity = parse_infinity<int64_t>(text)) return *infinity;
  const int64_t days = take_day(text);
  text = text.substr(0, text.find_first_of("+ "));
  int64_t seconds = take_number(text, ':') * 3600;
  seconds += take_number(text, ':') * 60;
  seconds += take_number(text, '.');
  ensure(std::abs(days) <= last_day && seconds <= day_us / second_us,
         "a timestamp is in the server's range");
  int64_t microseconds = days * day_us + seconds * second_us;
  int64_t unit = second_us;
  for (const char digit : text) microseconds += (digit - '0') * (unit /= 10);
  return microseconds;
}

}  // namespace pgsluice
