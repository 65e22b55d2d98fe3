// The checkpoint's hash as an operator's commands see it, without becoming its owner.
#pragma once

#include "base/findings.h"
#include "checkpoint/entries.h"
#include "config/config.h"

namespace pgsluice {

// Each call connects, and throws if it cannot.
Entries read_redis_checkpoint(const Config& config);
void erase_redis_checkpoint(const Config& config);
void check_redis(const Config& config, Findings& findings);

}  // namespace pgsluice
