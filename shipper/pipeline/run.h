// Runs sessions one after another, for as long as their faults are transient.
#pragma once

#include "base/stop.h"
#include "pipeline/session.h"
#include "script/script.h"

namespace pgsluice {

// Returns once stopped. `script` may be null.
void run_pipeline(const Environment& environment, Script* script, Stop& stop);

}  // namespace pgsluice
