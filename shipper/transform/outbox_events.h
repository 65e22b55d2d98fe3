// Makes an application's own event of an outbox table's row, or of a logical message.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "model/verdict.h"

namespace pgsluice {

class OutboxEvents {
 public:
  explicit OutboxEvents(const OutboxConfig& config);

  // One topic, with the key, value and headers as plain text. It lasts until the next call.
  Verdict judge(const Change& change);

 private:
  void read_row(const Change& change);
  void read_json(std::string_view content);
  std::optional<std::string_view> field(size_t index) const;

  const OutboxConfig& config_;
  Names field_names_;  // Those of the topic, the key, the payload, and then each header.
  Names header_names_;
  std::vector<std::optional<Slice>> fields_;
  Buffer bytes_;
  Buffer headers_;
  std::string topic_;
  Destination destination_;
};

}  // namespace pgsluice
