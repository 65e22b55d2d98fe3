// The kinds of value that settings hold.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/clock.h"

namespace pgsluice {

using Names = std::vector<std::string>;
using Options = std::map<std::string, std::string>;

}  // namespace pgsluice
