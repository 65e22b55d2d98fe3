// How many events a transaction has had so far, for the records that describe transactions.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "model/change.h"

namespace pgsluice {

struct TransactionTally {
  Commit commit;
  uint64_t events = 0;
  std::vector<std::pair<std::string, uint64_t>> tables;  // "schema.name", by first event.
};

// One event's place in its transaction, counted from 1.
struct EventOrder {
  uint64_t total = 0;
  uint64_t in_table = 0;
};

}  // namespace pgsluice
