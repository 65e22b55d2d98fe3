// The encoder that [output] asks for. docs/messages.md shows each form.
#pragma once

#include <memory>
#include <string_view>

#include "encode/encoder.h"
#include "model/query.h"

namespace pgsluice {

std::unique_ptr<Encoder> make_encoder(const Config& config, std::string_view database,
                                      const Query& query);

}  // namespace pgsluice
