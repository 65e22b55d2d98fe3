// Completes rows that lack unchanged out-of-line values, by reading those from the table.
//
// It does so for every row under output.whole_rows. It also does for a row that moves to a new key
// during a copy, which may never reach it: consumers would have its value under neither key.
#pragma once

#include <unordered_map>
#include <vector>

#include "pipeline/session.h"
#include "source/tables.h"

namespace pgsluice {

class Refiller {
 public:
  Refiller(Session& session, Tables& tables) : session_(session), tables_(tables) {}

  // Forgets the last batch.
  void begin(const Batch& batch);
  // The change itself, or a completed one that lasts until the next call.
  const Change& complete(const Change& change) {
    return is_wanted(change) ? refill(change) : change;
  }

 private:
  bool is_wanted(const Change& change);
  const Change& refill(const Change& change);
  std::vector<const Change*> group_from(const Change& first);
  void read_from(const Change& first);

  Session& session_;
  Tables& tables_;
  const Batch* batch_ = nullptr;
  // Read for later changes, and kept while other tables' changes come between.
  std::unordered_map<const Change*, Refills::Values> ahead_;
  size_t ahead_bytes_ = 0;
  size_t group_size_ = 1;
  Refills::Values found_;
  std::vector<Value> values_;
  Row row_;
  Change change_;
};

}  // namespace pgsluice
