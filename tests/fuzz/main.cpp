// libFuzzer's entry points. FUZZ_TARGET names the parser, and the last argument its corpus.
#include <filesystem>
#include <fstream>
#include <map>
#include <span>

#include "target.h"

namespace {

pgsluice::fuzz::Target& chosen() {
  using namespace pgsluice::fuzz;
  static Target target = [] {
    const std::map<std::string, Target (*)()> targets{
        {"batch", batch},       {"pgoutput", pgoutput},   {"copy", copy},
        {"values", values},     {"patterns", patterns},   {"checkpoint", checkpoint},
        {"identity", identity}, {"connector", connector}, {"offsets", offsets},
        {"debezium", debezium}};
    const char* name = std::getenv("FUZZ_TARGET");
    require(name != nullptr && targets.contains(name), "FUZZ_TARGET must name a target\n");
    return targets.at(name)();
  }();
  return target;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's own.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::filesystem::path corpus = std::span(*argv, static_cast<size_t>(*argc)).back();
  if (!std::filesystem::is_directory(corpus)) return 0;
  size_t number = 0;
  for (const std::string& seed : chosen().seeds) {
    chosen().run(seed);  // One that is refused would lead the fuzzer nowhere.
    std::ofstream(corpus / ("seed-" + std::to_string(++number)), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    chosen().run({data, size});
  } catch (const pgsluice::Error&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
