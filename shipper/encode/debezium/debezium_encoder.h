// The encoder for `values = "debezium"`, in any envelope and encoding.
#pragma once

#include <memory>

#include "encode/encoder.h"
#include "model/query.h"

namespace pgsluice {

std::unique_ptr<Encoder> make_debezium_encoder(const Config& config, std::string_view database,
                                               const Query& query);

}  // namespace pgsluice
