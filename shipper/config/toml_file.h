// Reading a TOML file, and saying why one cannot be read.
#pragma once

#include <toml++/toml.h>

#include <filesystem>

namespace pgsluice {

// Throws a configuration Error that has the line and none of its text.
toml::table read_toml_file(const std::filesystem::path& file);

}  // namespace pgsluice
