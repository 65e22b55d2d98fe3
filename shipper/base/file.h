// Reading a file that the user named.
#pragma once

#include <filesystem>
#include <string>

namespace pgsluice {

// Throws a configuration Error if it cannot be read, is over 16 MB, or is UTF-16.
std::string read_text_file(const std::filesystem::path& path);

}  // namespace pgsluice
