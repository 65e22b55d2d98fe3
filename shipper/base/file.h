// Reading a file that the user named.
#pragma once

#include <filesystem>
#include <string>

namespace pgsluice {

// Throws a configuration Error if it cannot be read or is over 16 MB.
std::string read_file(const std::filesystem::path& path);
// Also if it is UTF-16 or binary.
std::string read_text_file(const std::filesystem::path& path);

}  // namespace pgsluice
