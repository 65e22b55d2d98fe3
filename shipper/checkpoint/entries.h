// A checkpoint's stored form: named JSON entries, so that a write carries only what changed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "model/checkpoint.h"

namespace pgsluice {

using Entry = std::pair<std::string, std::string>;
using Entries = std::map<std::string, std::string>;

// Entries sort in the order that is safe to write one at a time: what tables need, then the head
// that relies on it, then the offsets that rely on the head.
Entry table_entry(const TableName& table, const TableMemory& memory);
Entry head_entry(const CheckpointHead& head);
Entry offsets_entry(const std::string& topic, const std::vector<int64_t>& read_from);

Entries encode(const Checkpoint& checkpoint);
// Empty without a head. Throws if an entry is damaged or the format is too new.
std::optional<Checkpoint> decode(const Entries& entries);

// Takes the next entry of a log, in which an earlier owner's head can follow a later one's.
void add_from_log(Entries& entries, Entry entry);

// Whether `a` was written after `b`.
bool supersedes(const CheckpointHead& a, const CheckpointHead& b);

}  // namespace pgsluice
