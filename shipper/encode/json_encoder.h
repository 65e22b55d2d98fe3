// Records as JSON, in Debezium's envelope or flat. docs/messages.md shows each form.
#pragma once

#include <memory>
#include <string_view>

#include "encode/encoder.h"

namespace pgsluice {

std::unique_ptr<Encoder> make_json_encoder(const Config& config, std::string_view database);

}  // namespace pgsluice
