// PostgreSQL's dates and timestamps, counted from 2000-01-01, to and from text.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace pgsluice {

// ISO 8601. Years outside 0000 to 9999 have a sign and six or more digits, and 1 BC is year 0.
void append_date(Buffer& out, int32_t days);
void append_timestamp(Buffer& out, int64_t microseconds, bool utc);

// From the server's output under DateStyle ISO and TimeZone UTC.
int32_t parse_date(std::string_view text);
int64_t parse_timestamp(std::string_view text);

}  // namespace pgsluice
