#include "pipeline/read_back.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.h"
#include "pipeline/journal.h"

namespace pgsluice {
namespace {

// A truncate goes to every partition. Any other record counts wherever it lies in its topic.
int32_t scope_of(const Identity& identity, int32_t partition) {
  return identity.output == Output::truncate ? partition : -1;
}

std::pair<uint64_t, uint64_t> digest_of(std::string_view key) {
  return {pg_hash_bytes(key, 0), std::hash<std::string_view>()(key)};
}

std::string name_of_copied(const Identity& identity) {
  return fmt::format("{};{};{}", identity.copy, static_cast<int>(identity.output), identity.row);
}

}  // namespace

Offsets ReadBack::load(const Offsets& from, const SourceId& source, const Position& after,
                       Cluster& cluster, Clock& clock) {
  Offsets corrected;
  std::vector<std::string> names;
  for (const auto& [topic, offsets] : from) {
    corrected[topic] = {};
    if (!offsets.empty()) names.push_back(topic);
  }
  if (names.empty()) return corrected;

  const PartitionCounts counts = cluster.partition_counts(names);
  Offsets to = cluster.end_offsets(counts);
  Offsets next;
  for (const auto& [topic, ends] : to) {
    std::vector<int64_t>& starts = corrected[topic] = from.at(topic);
    starts.resize(ends.size());
    for (size_t i = 0; i < ends.size(); ++i) {
      if (starts[i] > ends[i]) starts[i] = 0;  // The topic was made anew.
      topics_[topic].partitions.push_back({starts[i], false});
    }
    next[topic] = starts;
  }

  format_ = IdentityFormat(source);
  for (bool first = true;; first = false) {
    bool found = false;
    cluster.read(next, to, Cluster::OpenTransaction::wait,
                 [&](const StoredRecord& record) { found |= note(record, after); });
    if (!found && !first) break;
    // Records that have come since the first pass show a broker still busy with the dead producer.
    if (!first) clock.sleep(late_write_time);
    next = std::exchange(to, cluster.end_offsets(counts));
  }
  for (auto& [name, topic] : topics_) sort(topic);
  return corrected;
}

void ReadBack::sort(TopicRecords& topic) {
  std::sort(topic.found.begin(), topic.found.end());
  std::vector<Keyed>& latest = topic.latest;
  std::sort(latest.begin(), latest.end(), [](const Keyed& a, const Keyed& b) {
    return std::tie(a.key, a.partition, b.found) < std::tie(b.key, b.partition, a.found);
  });
  const auto same_place = [](const Keyed& a, const Keyed& b) {
    return a.key == b.key && a.partition == b.partition;
  };
  latest.erase(std::unique(latest.begin(), latest.end(), same_place), latest.end());
}

std::vector<Lsn> ReadBack::commits() const {
  std::vector<Lsn> lsns;
  for (const auto& [name, topic] : topics_) {
    for (const auto& [position, output, scope] : topic.found) {
      // A message outside a transaction has no LSN of its own, and no commit.
      if (position.lsn != 0) lsns.push_back(position.commit_lsn);
    }
  }
  std::sort(lsns.begin(), lsns.end());
  return {lsns.begin(), std::unique(lsns.begin(), lsns.end())};
}

bool ReadBack::note(const StoredRecord& record, const Position& after) {
  TopicRecords& topic = topics_.find(record.topic)->second;
  Partition& partition = topic.partitions.at(static_cast<size_t>(record.partition));
  partition.has_holes |= record.offset != partition.next_offset;
  partition.next_offset = record.offset + 1;

  const auto identity = format_.parse(record.identity);
  if (!identity || (identity->copy.empty() && identity->position <= after)) return false;
  empty_ = false;
  if (!identity->copy.empty()) {
    topic.copied.insert(name_of_copied(*identity));
    return true;
  }
  const int32_t scope = scope_of(*identity, record.partition);
  const Found& found = topic.found.emplace_back(identity->position, identity->output, scope);
  if (record.key)
    topic.latest.push_back({digest_of(*record.key), found, record.partition, partition.has_holes});
  last_ = std::max(last_.value_or(after), identity->position);
  return true;
}

bool ReadBack::holds(const std::string& topic, const Record& record, bool placed_by_key) const {
  const auto records = topics_.find(topic);
  const auto identity = format_.parse(record.identity);
  if (records == topics_.end() || !identity) return false;
  const auto& [found, latest, partitions, copied] = records->second;
  if (!identity->copy.empty()) return copied.contains(name_of_copied(*identity));
  const Found wanted(identity->position, identity->output, scope_of(*identity, record.partition));
  if (std::binary_search(found.begin(), found.end(), wanted)) return true;
  if (!record.key) return false;

  const KeyDigest key = digest_of(*record.key);
  const auto is_before = [](const Keyed& each, const KeyDigest& other) { return each.key < other; };
  for (auto each = std::lower_bound(latest.begin(), latest.end(), key, is_before);
       each != latest.end() && each->key == key; ++each) {
    // A script can spread one key over partitions, and then a later record says nothing of this
    // one.
    const bool shares_order =
        each->partition == record.partition ||
        (identity->output != Output::truncate && (placed_by_key || each->after_hole));
    if (shares_order && each->found > wanted) return true;
  }
  return false;
}

}  // namespace pgsluice
