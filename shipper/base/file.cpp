#include "base/file.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/error.h"

namespace pgsluice {
namespace {

Error refusal(const std::filesystem::path& path, std::string_view cause, std::string_view hint) {
  return {ErrorKind::configuration, fmt::format("cannot read {}: {}", path.string(), cause), hint};
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  constexpr size_t max_bytes = size_t{16} << 20U;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 16384> chunk{};
  while (file.good() && text.size() <= max_bytes) {
    file.read(chunk.data(), chunk.size());
    text.append(chunk.data(), static_cast<size_t>(file.gcount()));
  }
  if (text.size() > max_bytes) throw refusal(path, "it is larger than 16 MB", "Check the path.");
  if (!file.eof()) {
    throw refusal(path, std::generic_category().message(errno),
                  "Check the path and its permissions.");
  }
  return text;
}

std::string read_text_file(const std::filesystem::path& path) {
  std::string text = read_file(path);
  if (text.contains('\0')) {
    throw refusal(path, "it holds zero bytes, as UTF-16 and binary files do",
                  "Save it as UTF-8 text.");
  }
  return text;
}

}  // namespace pgsluice
