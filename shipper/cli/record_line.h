// A record as one line of JSON, for people and for jq.
#pragma once

#include <string>

#include "config/sections/output.h"
#include "sink/sink.h"

namespace pgsluice {

// Bytes that are JSON are embedded, other text is a string, and the rest is {"base64": "..."}.
// The identity is left out, since it names the slot.
std::string record_line(const std::string& topic, const Record& record);

// Avro would need its registry, and cannot be read.
void show_avro_as_json(OutputConfig& output);

}  // namespace pgsluice
