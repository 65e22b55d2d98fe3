// The rules that a setting's type does not express.
#pragma once

#include "config/config.h"

namespace pgsluice {

// Throws a configuration Error for the first rule that is broken.
void validate(const Config& config);

}  // namespace pgsluice
