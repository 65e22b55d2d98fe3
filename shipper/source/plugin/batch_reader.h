// Reads the plugin's batch protocol (proto/pgsluice.proto) into changes.
#pragma once

#include <memory>
#include <string_view>

#include "model/change.h"

namespace pgsluice {

inline constexpr const char* batch_protocol_version = "1";

// Holds the table descriptions of one connection.
class BatchReader {
 public:
  BatchReader();
  ~BatchReader();

  // The result lasts until the next call. Throws if the message is malformed.
  const Batch& read(std::string_view message);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace pgsluice
