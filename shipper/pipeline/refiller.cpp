#include "pipeline/refiller.h"

#include <algorithm>

#include "base/bytes.h"

namespace pgsluice {
namespace {

constexpr size_t group_bytes = size_t{4} << 20U;
constexpr size_t max_group_size = 64;

size_t bytes_of(const Refills::Values& values) {
  size_t bytes = 0;
  for (const auto& value : values) bytes += sizeof value + (value ? value->size() : 0);
  return bytes;
}

}  // namespace

void Refiller::begin(const Batch& batch) {
  batch_ = &batch;
  ahead_.clear();
  ahead_bytes_ = 0;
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
  if (!ahead_.contains(&change)) read_from(change);
  found_ = std::move(ahead_.extract(&change).mapped());
  ahead_bytes_ -= bytes_of(found_);
  values_.assign(change.after->values.begin(), change.after->values.end());
  for (size_t column = 0; column < values_.size(); ++column) {
    const std::optional<std::string>& bytes = found_[column];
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

std::vector<const Change*> Refiller::group_from(const Change& first) {
  const size_t size = ahead_bytes_ < group_bytes ? group_size_ : 1;
  std::vector<const Change*> group{&first};
  for (const Transaction& transaction : batch_->transactions) {
    for (const Change& change : transaction.changes) {
      if (group.size() == size) return group;
      if (change.table == first.table && change.position > first.position && is_wanted(change))
        group.push_back(&change);
    }
  }
  return group;
}

void Refiller::read_from(const Change& first) {
  std::vector<const Change*> group = group_from(first);
  Refills refills;
  const auto seen = [&](const Change* change) {
    return refills.visibility->sees(change->commit->xid);
  };
  // A commit can be streamed before others see it, and the table would give an older row.
  for (Milliseconds pause{1};; pause = std::min(pause * 2, Milliseconds(200))) {
    refills = tables_.refill(group);
    group.erase(std::find_if_not(group.begin() + 1, group.end(), seen), group.end());
    if (seen(&first)) break;
    session_.outbox.flush(pause);
    session_.source->check();
    session_.environment.clock.sleep(pause);
  }

  size_t bytes = 0;
  for (size_t i = 0; i < group.size(); ++i) {
    bytes += bytes_of(refills.values.at(i));
    ahead_.emplace(group[i], std::move(refills.values[i]));
  }
  ahead_bytes_ += bytes;
  group_size_ = std::clamp<size_t>(group_bytes * group.size() / bytes, 1,
                                   std::min(max_group_size, group_size_ * 4));

  // The row may have moved on already, and then its next change of key needs the values too.
  std::optional<Copy> copy = session_.journal.memory_of(*first.table).copy;
  if (!copy || session_.environment.config.output.whole_rows) return;
  copy->until = std::max(copy->until, refills.wal_end);
  session_.journal.set_copy(first.table->name, copy);
}

}  // namespace pgsluice
