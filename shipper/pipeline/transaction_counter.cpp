#include "pipeline/transaction_counter.h"

namespace pgsluice {

namespace {

struct QualifiedName {
  std::string text;
};

}  // namespace

void TransactionCounter::begin(const Change& change) {
  tally_.commit = *change.commit;
  tally_.tables.clear();
  places_.clear();
}

EventOrder TransactionCounter::count(const Change& change, uint64_t events) {
  EventOrder order{tally_.events + 1, 1};
  tally_.events += events;
  if (change.op == Op::message) return order;
  const Table& table = *change.table;
  const std::string& name =
      table.derived<QualifiedName>([&] { return QualifiedName{table.name.qualified()}; }).text;
  const auto [place, is_new] = places_.try_emplace(name, tally_.tables.size());
  if (is_new) tally_.tables.emplace_back(name, 0);
  uint64_t& in_table = tally_.tables[place->second].second;
  order.in_table += in_table;
  in_table += events;
  return order;
}

}  // namespace pgsluice
