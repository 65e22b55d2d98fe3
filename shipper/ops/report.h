// Whether the stream is well. Every endpoint, and systemd, go by this one judgement.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "model/slot_usage.h"
#include "model/status.h"

namespace pgsluice {

// A shipper says one of the first five of itself. The others are what the servers alone can tell.
enum class State { starting, standby, streaming, retrying, stalled, stopped, elsewhere };
inline constexpr std::array<std::string_view, 7> state_names{
    "starting", "standby", "streaming", "retrying", "stalled", "stopped", "elsewhere"};

struct Report {
  State state = State::starting;
  std::string reason;  // Why it is not streaming.
  bool hung = false;   // The pipeline's thread has not come back from a call.
  std::optional<double> lag_s;
  Status status;
  std::optional<SlotUsage> slot;

  bool from_shipper() const { return state < State::stopped; }
  bool ready() const { return state == State::streaming || state == State::standby; }
  bool healthy() const { return ready() || state == State::starting; }
  std::string_view state_name() const { return state_names.at(static_cast<size_t>(state)); }
  // The state and its reason, on one line.
  std::string summary() const;
};

// A wait of `patience` or longer is a stall. The result has no slot.
Report assess(Status status, Milliseconds patience, Instant now, WallTime wall_time);

// The counters that are single numbers.
struct NamedCounter {
  std::string_view name;
  uint64_t Counters::* member;
  std::string_view help;  // Empty for a reason why a change made no record.
};

inline constexpr std::array<NamedCounter, 15> named_counters{{
    {"changes", &Counters::changes, "Changes that passed the filters."},
    {"records", &Counters::records, "Records handed to Kafka."},
    {"copied_rows", &Counters::copied_rows, "Rows read by copies of tables."},
    {"filtered", &Counters::filtered, ""},
    {"left_to_copy", &Counters::left_to_copy, ""},
    {"skipped_by_setting", &Counters::skipped_by_setting, ""},
    {"skipped_by_script", &Counters::skipped_by_script, ""},
    {"skipped_by_operator", &Counters::skipped_by_operator, ""},
    {"partition_truncates", &Counters::partition_truncates, ""},
    {"dead_letters", &Counters::dead_letters, "Changes that failed and went to dead_letter.topic."},
    {"keyless_deletes", &Counters::keyless_deletes, "Deletes that were sent with no key."},
    {"changes_before_checkpoint", &Counters::changes_before_checkpoint,
     "Changes that the server sent again after a restart."},
    {"records_found_in_kafka", &Counters::records_found_in_kafka,
     "Records that were not sent because Kafka had them."},
    {"topics_created", &Counters::topics_created, "Topics that the shipper created."},
    {"retries", &Counters::retries, "Times that a fault made the shipper reconnect."},
}};

}  // namespace pgsluice
