// A schema registry with Confluent's interface.
#pragma once

#include <cstdint>
#include <string>

#include "config/sections/output.h"

namespace pgsluice {

// Throws a configuration Error for a URL or a file that cannot work. It contacts nothing.
void check_registry(const RegistryConfig& config);

// The id of this Avro schema, which becomes a version of the subject if it is not one yet.
// Throws a transient Error if the registry is away, and a permanent one if it refuses the schema.
uint32_t register_schema(const RegistryConfig& config, const std::string& subject,
                         const std::string& schema);

}  // namespace pgsluice
