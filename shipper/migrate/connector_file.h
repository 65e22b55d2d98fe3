// The settings in one of Kafka Connect's files: a connector's JSON, or Java properties.
#pragma once

#include <string>

#include "config/values.h"

namespace pgsluice {

// Throws a configuration Error that has the line and none of the text.
Options read_connect_file(const std::string& path);

}  // namespace pgsluice
