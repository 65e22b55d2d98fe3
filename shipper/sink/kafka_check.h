// What about the brokers and the topics would stop a stream.
#pragma once

#include <map>
#include <string>

#include "base/findings.h"
#include "config/config.h"

namespace pgsluice {

// The topics that are known to be needed, and whether each will get records with no key.
using NeededTopics = std::map<std::string, bool>;

// Changes nothing. Throws if no broker answers.
void check_kafka(const Config& config, const NeededTopics& needed, Findings& findings);

}  // namespace pgsluice
