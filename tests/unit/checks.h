// Assertions about errors and the words in them.
#pragma once

#include <doctest/doctest.h>

#include <ostream>
#include <string>

#include "base/error.h"

#define CHECK_HAS(text, part) \
  CHECK(doctest::String(std::string(text).c_str()) == doctest::Contains(std::string(part).c_str()))

namespace pgsluice::test {

// The message and hint of the Error that `action` must throw.
template <class Action>
std::string refusal(ErrorKind kind, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    std::string text = std::string(error.what()) + "\nhint: " + std::string(error.hint());
    CHECK_MESSAGE(error.kind() == kind, text);
    return text;
  }
  FAIL_CHECK("no error was thrown");
  return {};
}

}  // namespace pgsluice::test
