#include "pipeline/read_back.h"

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/journal.h"

namespace pgsluice {
namespace {

// A truncate goes to every partition. Any other record counts wherever it lies in its topic.
int32_t scope_of(const Identity& identity, int32_t partition) {
  return identity.output == Output::truncate ? partition : -1;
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
  for (auto& [name, topic] : topics_) std::sort(topic.found.begin(), topic.found.end());
  return corrected;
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
  if (partition.has_holes && record.key) {
    Found& latest = topic.latest_after_hole[Key(*record.key, scope)];
    latest = std::max(latest, found);
  }
  last_ = std::max(last_.value_or(after), identity->position);
  return true;
}

bool ReadBack::holds(const std::string& topic, const Record& record) const {
  const auto records = topics_.find(topic);
  if (records == topics_.end()) return false;
  const Identity identity = format_.parse(record.identity).value_or(Identity());
  if (!identity.copy.empty()) return records->second.copied.contains(name_of_copied(identity));
  const int32_t scope = scope_of(identity, record.partition);
  const Found wanted(identity.position, identity.output, scope);
  const auto& [found, latest_after_hole, partitions, copied] = records->second;
  if (std::binary_search(found.begin(), found.end(), wanted)) return true;
  if (!record.key || latest_after_hole.empty()) return false;
  const auto latest = latest_after_hole.find(Key(*record.key, scope));
  return latest != latest_after_hole.end() && latest->second > wanted;
}

}  // namespace pgsluice
