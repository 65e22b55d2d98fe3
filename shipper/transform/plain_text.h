// A value by itself, outside any JSON.
#pragma once

#include <string_view>

#include "base/buffer.h"
#include "model/table.h"

namespace pgsluice {

// Text and bytea as they are, and other types as readable values are, without quotes.
void append_plain_text(Buffer& out, const Column& column, std::string_view bytes);

}  // namespace pgsluice
