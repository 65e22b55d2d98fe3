#include "pipeline/refiller.h"

#include <algorithm>

#include "base/bytes.h"

namespace pgsluice {
namespace {

constexpr size_t group_bytes = size_t{4} << 20U;
constexpr size_t max_group_size = 64;

}  // namespace

void Refiller::begin(const Batch& batch) {
  batch_ = &batch;
  group_.clear();
}

bool Refiller::is_wanted(const Change& change) {
  if (change.op != Op::update || change.after == nullptr || change.table->key.empty()) return false;
  if (!session_.environment.config.output.whole_rows) {
    if (!changes_key(change)) return false;
    const std::optional<Copy>& copy = session_.journal.memory_of(*change.table).copy;
    if (!copy || (copy->state != Copy::State::running && change.position.commit_lsn >= copy->until))
      return false;
  }
  const std::span<const Value> values = change.after->values;
  const std::vector<size_t>& key = change.table->key;
  return std::any_of(values.begin(), values.end(),
                     [](const Value& value) { return !value.known(); }) &&
         std::all_of(key.begin(), key.end(), [&](size_t column) { return values[column].known(); });
}

const Change& Refiller::refill(const Change& change) {
  if (std::find(group_.begin(), group_.end(), &change) == group_.end()) read_from(change);
  const auto& found = refills_.values.at(
      static_cast<size_t>(std::find(group_.begin(), group_.end(), &change) - group_.begin()));
  values_.assign(change.after->values.begin(), change.after->values.end());
  for (size_t column = 0; column < values_.size(); ++column) {
    const std::optional<std::string>& bytes = found[column];
    if (!bytes) continue;
    const bool readable = is_binary(change.table->columns[column].type) || is_utf8(*bytes);
    values_[column] = {*bytes, readable ? Value::State::present : Value::State::unconverted};
  }
  row_ = *change.after;
  row_.values = values_;
  change_ = change;
  change_.after = &row_;
  return change_;
}

void Refiller::read_from(const Change& first) {
  group_.clear();
  for (const Transaction& transaction : batch_->transactions) {
    for (const Change& change : transaction.changes) {
      if (group_.size() == group_size_ || change.position < first.position) continue;
      if (change.table == first.table && is_wanted(change)) group_.push_back(&change);
    }
  }
  const auto seen = [&](const Change* change) {
    return refills_.visibility->sees(change->commit->xid);
  };
  // A commit can be streamed before others see it, and the table would give an older row.
  for (Milliseconds pause{1};; pause = std::min(pause * 2, Milliseconds(200))) {
    refills_ = tables_.refill(group_);
    group_.erase(std::find_if_not(group_.begin() + 1, group_.end(), seen), group_.end());
    if (seen(&first)) break;
    session_.outbox.flush(pause);
    session_.source->check();
    session_.environment.clock.sleep(pause);
  }

  size_t bytes = 1;
  for (const auto& row : refills_.values) {
    for (const auto& value : row) bytes += value ? value->size() : 0;
  }
  group_size_ = std::clamp<size_t>(group_bytes * group_.size() / bytes, 1,
                                   std::min(max_group_size, group_size_ * 4));

  // The row may have moved on already, and then its next change of key needs the values too.
  std::optional<Copy> copy = session_.journal.memory_of(*first.table).copy;
  if (!copy || session_.environment.config.output.whole_rows) return;
  copy->until = std::max(copy->until, refills_.wal_end);
  session_.journal.set_copy(first.table->name, copy);
}

}  // namespace pgsluice
