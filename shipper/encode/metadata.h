// What an event says besides its rows: `source`, `transaction`, the operation and the time.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>

#include "encode/connect/writer.h"
#include "encode/encoder.h"

namespace pgsluice {

char letter_of(const Change& change);
std::string_view snapshot_word(Copied copied);
// The same for all of a transaction's records, so its begin and end share a partition.
void append_transaction_id(Buffer& out, const Commit& commit);

class Metadata {
 public:
  using Fact = std::variant<std::monostate, int64_t, std::string_view>;

  Metadata(std::string name, std::string_view database);

  static const Schema& source_schema();
  static const Schema& transaction_schema();
  // Its parts are the fields that end an envelope.
  static const Schema& ending_schema();

  struct Reference {
    size_t fact = 0;
    const Schema* schema = nullptr;
  };
  // Such as "op", "source.ts_ms", or "table" for "source.table".
  static std::optional<Reference> find(std::string_view path);

  void set_time(WallTime now);
  int64_t now_ms() const { return std::get<int64_t>(facts_[first_of_ending + 1]); }

  // The calls below are about this event, while it lasts.
  void describe(const Event& event);
  // Null where the envelope shows its default, as `snapshot` does for a change.
  Fact fact(const Reference& reference) const;
  void write_source(Writer& to) const;
  void write_transaction(Writer& to) const;
  void write_ending(Writer& to) const;

 private:
  static constexpr size_t first_of_transaction = 16;
  static constexpr size_t first_of_ending = first_of_transaction + 3;

  void write_fields(Writer& to, const Schema& schema, size_t first) const;

  std::string name_;
  std::string database_;
  Buffer texts_;
  char letter_ = 0;
  std::array<Fact, first_of_ending + 4> facts_;
};

void write_fact(Writer& to, const Schema& schema, const Metadata::Fact& fact);

}  // namespace pgsluice
