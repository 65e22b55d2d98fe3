// One parser to fuzz. It may refuse its input by throwing, but may not crash, hang or leak.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace pgsluice::fuzz {

struct Target {
  void (*run)(std::string_view input) = nullptr;
  std::vector<std::string> seeds;
};

// messages.cpp
Target batch();
Target pgoutput();
Target copy();
// values.cpp
Target values();
// debezium.cpp
Target debezium();
// texts.cpp
Target patterns();
Target checkpoint();
Target identity();
// imports.cpp
Target connector();
Target offsets();

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fputs(property, stderr);
  std::abort();
}

}  // namespace pgsluice::fuzz
