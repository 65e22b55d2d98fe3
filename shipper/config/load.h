// Defaults, then the file, then the files that it includes, then the environment.
#pragma once

#include <filesystem>

#include "config/config.h"

namespace pgsluice {

// Not yet valid: it lacks the required settings.
Config default_config();

// Throws a configuration Error that names the file and line, or the variable.
Config load_config(const std::filesystem::path& file, const Options& environment);

}  // namespace pgsluice
