// Numbers the events of each transaction, for events.transactions.
#pragma once

#include <string>
#include <unordered_map>

#include "model/transaction_tally.h"

namespace pgsluice {

// The server sends a transaction whole after every start, so the numbers need not be stored.
class TransactionCounter {
 public:
  const TransactionTally& tally() const { return tally_; }
  bool is_open() const { return tally_.events > 0; }
  // Before and after every change of the transaction.
  Position begin_position() const { return {tally_.commit.lsn, 1, 0}; }
  Position end_position() const { return {tally_.commit.lsn, UINT64_MAX, 0}; }

  // For the transaction's first event.
  void begin(const Change& change);
  // Returns the place of the first of them.
  EventOrder count(const Change& change, uint64_t events);
  void end() { tally_.events = 0; }

 private:
  TransactionTally tally_;
  std::unordered_map<std::string, size_t> places_;  // In tally_.tables.
};

}  // namespace pgsluice
