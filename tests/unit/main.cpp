// The unit tests' entry point. `pgsluice_unit_tests --help` lists doctest's filters.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "base/log.h"

int main(int argc, char** argv) {
  // Most tests provoke warnings on purpose.
  pgsluice::log::set_level(pgsluice::log::Level::error);
  return doctest::Context(argc, argv).run();
}
