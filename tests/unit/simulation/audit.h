// The guarantee, checked as a consumer that reads each record the moment that it is committed.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "checkpoint/entries.h"
#include "config/config.h"
#include "simulation/fake_script.h"

namespace pgsluice::test {

inline SourceId simulated_source() { return {7'412'345'678'901'234'567, "sim"}; }

class Audit {
 public:
  Audit(Fate& fate, const Config& config, bool scripted, int32_t first_partitions)
      : fate_(fate), config_(config), scripted_(scripted), first_partitions_(first_partitions) {}

  // Call it, in commit order, for each write that the slot is to yield.
  void expect(const Write& write) {
    if (write.filtered) return;
    writes_[write.position] = &write;
    if (config_.events.transactions) {
      const Lsn commit = write.position.commit_lsn;
      awaited_[{{commit, 1, 0}, Output::begin, "sim.transaction", anywhere}] = {};
      awaited_[{{commit, UINT64_MAX, 0}, Output::end, "sim.transaction", anywhere}] = {};
    }
    if (!config_.output.schema_topic.empty() && described_.insert(write.table).second) {
      awaited_[{write.position, Output::schema, config_.output.schema_topic, anywhere}] = {};
    }
    if (write.too_large) {
      awaited_[{write.position, Output::dead_letter, config_.dead_letter.topic, anywhere}] = {};
    } else if (write.op == Op::truncate) {
      expect_truncate(write);
    } else {
      expect_row(write);
    }
  }

  void on_record(const std::string& topic, int32_t partition, const std::optional<std::string>& key,
                 bool has_value, std::string_view header) {
    fate_.trace("  {}[{}] has {} {}", topic, partition, header, key.value_or("null"));
    const Identity identity = format_.parse(header).value_or(Identity());
    const bool is_truncate = identity.output == Output::truncate;
    const Name name{identity.position, identity.output, topic, is_truncate ? partition : anywhere};
    if (!seen_.insert(name).second) return report("repeated", name);
    if (identity.output == Output::begin || identity.output == Output::end) {
      if (awaited_.erase(name) == 0) report("invented", name);
      return;
    }
    const auto write = writes_.find(identity.position);
    if (write == writes_.end()) return report("invented", name);

    // A truncate may also reach partitions that hold none of its table's rows.
    const auto awaited = awaited_.extract(name);
    if (is_truncate ? write->second->op != Op::truncate
                    : awaited.empty() && topic != versioned_topic) {
      return report("invented", name);
    }
    if (has_value == (identity.output == Output::tombstone)) report("wrong value", name);
    if (identity.output == Output::schema || identity.output == Output::dead_letter) return;
    if (!is_truncate && awaited && awaited.mapped() != key) report("wrong key", name);
    check_order(name, partition, key, write->second->table);
  }

  // For each copy of the checkpoint, as it becomes readable.
  void on_checkpoint(const Entries& entries, bool in_kafka) {
    const auto checkpoint = decode(entries);
    if (!checkpoint || !checkpoint->head.mark) return;
    const Position& position = checkpoint->head.mark->position;
    require_delivered(position, "lost: the checkpoint has passed");
    if (in_kafka) checkpointed_ = std::max(checkpointed_, position.commit_lsn);
  }

  // Redis may lose its copy, so only Kafka's counts.
  void on_confirm(Lsn lsn) {
    if (lsn <= checkpointed_) return;
    fate_.violate(fmt::format("slot ahead: {} is confirmed, and the checkpoint is at {}",
                              format_lsn(lsn), format_lsn(checkpointed_)));
  }

  void on_end() { require_delivered(Position::progress(UINT64_MAX), "lost"); }
  size_t records() const { return seen_.size(); }

 private:
  static constexpr int32_t anywhere = -1;
  using Name = std::tuple<Position, Output, std::string, int32_t>;
  using Rank = std::pair<Position, Output>;

  struct TableInPartition {
    Position last;
    Position last_truncate;
  };

  static std::string own_topic(const Write& write) {
    return fmt::format("sim.public.{}", table_names.at(write.table));
  }

  void expect_row(const Write& write) {
    const bool keyless = write.table == keyless_table;
    const auto key_of = [&](const std::string& id) {
      return keyless ? std::nullopt : std::optional(fmt::format(R"({{"id":"{}"}})", id));
    };
    std::vector<std::string> topics{own_topic(write)};
    if (scripted_) {
      const auto chosen = scripted_topics(keyless, write.position);
      topics.assign(chosen.begin(), chosen.end());
    }
    const bool changes_key = !keyless && write.old_id != write.id;
    for (const std::string& topic : topics) {
      topics_of_[write.table].insert(topic);
      awaited_[{write.position, Output::row, topic, anywhere}] = key_of(write.old_id);
      if (changes_key || (write.op == Op::remove && !keyless)) {
        awaited_[{write.position, Output::tombstone, topic, anywhere}] = key_of(write.old_id);
      }
      if (changes_key) {
        awaited_[{write.position, Output::new_key, topic, anywhere}] = key_of(write.id);
      }
    }
  }

  void expect_truncate(const Write& write) {
    truncates_[write.table].insert(write.position);
    if (!scripted_) topics_of_[write.table].insert(own_topic(write));
    for (const std::string& topic : topics_of_[write.table]) {
      for (int32_t partition = 0; partition < first_partitions_; ++partition) {
        awaited_[{write.position, Output::truncate, topic, partition}] = {};
      }
    }
  }

  void check_order(const Name& name, int32_t partition, const std::optional<std::string>& key,
                   size_t table) {
    const auto& [position, output, topic, scope] = name;
    TableInPartition& here = tables_[{topic, partition, table}];
    if (position < (output == Output::truncate ? here.last : here.last_truncate)) {
      report("out of order with a truncate", name);
    }
    here.last = std::max(here.last, position);
    if (output == Output::truncate) {
      here.last_truncate = position;
      return;
    }
    Rank& last = last_of_key_[{topic, key}];
    if (Rank(position, output) < last) report("out of order", name);
    last = {position, output};

    // A partition that was added needs the next truncate once it holds a row.
    const auto next = truncates_[table].upper_bound(position);
    if (next == truncates_[table].end()) return;
    const Name truncate{*next, Output::truncate, topic, partition};
    if (!seen_.contains(truncate)) awaited_[truncate] = {};
  }

  void require_delivered(const Position& up_to, std::string_view problem) {
    if (awaited_.empty() || std::get<Position>(awaited_.begin()->first) > up_to) return;
    report(problem, awaited_.begin()->first);
  }

  void report(std::string_view problem, const Name& name) {
    constexpr std::array outputs{"schema",   "row",         "tombstone", "new key",
                                 "truncate", "dead letter", "begin",     "end"};
    const auto& [position, output, topic, partition] = name;
    fate_.violate(fmt::format("{}: the {} at {} in {}", problem,
                              outputs.at(static_cast<size_t>(output)), format_position(position),
                              topic));
  }

  Fate& fate_;
  const Config& config_;
  bool scripted_;
  int32_t first_partitions_;
  IdentityFormat format_{simulated_source()};

  std::map<Position, const Write*> writes_;
  std::set<size_t> described_;
  std::map<size_t, std::set<std::string>> topics_of_;
  std::map<size_t, std::set<Position>> truncates_;

  std::map<Name, std::optional<std::string>> awaited_;  // With its key.
  std::set<Name> seen_;
  std::map<std::pair<std::string, std::optional<std::string>>, Rank> last_of_key_;
  std::map<std::tuple<std::string, int32_t, size_t>, TableInPartition> tables_;
  Lsn checkpointed_ = 0;
};

}  // namespace pgsluice::test
