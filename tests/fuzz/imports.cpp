// The files that are brought along from Debezium: a connector's settings, and its offsets.
#include <sys/mman.h>
#include <unistd.h>

#include "base/log.h"
#include "migrate/connector_file.h"
#include "migrate/debezium_offset.h"
#include "target.h"

namespace pgsluice::fuzz {
namespace {

using namespace std::string_literals;

std::string file_with(std::string_view bytes) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  require(ftruncate(file, 0) == 0 &&
              pwrite(file, bytes.data(), bytes.size(), 0) == static_cast<ssize_t>(bytes.size()),
          "the input can be written");
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace

Target connector() {
  return {[](std::string_view input) { read_connect_file(file_with(input)); },
          {"# a\r\nname = a\\\n  b\\u00e9\nc\\:d:e\n", R"({"config":{"a":"b","c":1}})"}};
}

Target offsets() {
  log::set_level(log::Level::error);
  return {[](std::string_view input) { read_debezium_offset(file_with(input), "s"); },
          {R"({"offsets":[{"partition":{"server":"s"},"offset":{"lsn":9,"lsn_proc":9,"txId":7,)"
           R"("messageType":"INSERT","snapshot":false}}]})",
           "\xac\xed\0\0\0\x14[\"c\",{\"server\":\"s\"}]u\0\0\0\x09{\"lsn\":9}"s}};
}

}  // namespace pgsluice::fuzz
