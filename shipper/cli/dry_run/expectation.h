// Compares what became of a change with what the rows file expects of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/json_documents.h"

namespace pgsluice {

struct Outcome {
  std::vector<std::string> records;  // Each as the JSON that is printed.
  std::optional<Error> error;
};

bool has_expectation(const Json& entry);
// Empty if "expect" and "error" are met. An error that was not expected is a difference.
std::vector<std::string> differences(const Json& entry, const Outcome& outcome);

}  // namespace pgsluice
