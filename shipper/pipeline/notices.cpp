#include "pipeline/notices.h"

#include <utility>

#include "base/bytes.h"

namespace pgsluice {
namespace {

struct Described {
  bool done = false;
};

}  // namespace

void Notices::add(Topic& topic, const Encoded& encoded, const Identity* identity) {
  const int32_t partition =
      session_.sink->partition_for(drafts_.view(encoded.key).value_or(""), topic.partitions);
  drafts_.add({&topic, partition, true, encoded.key, encoded.value, encoded.headers}, identity);
}

void Notices::add_about(const Change& change, Topic& topic, const Encoded& encoded, Output output) {
  const std::string key(change.copied == Copied::no ? "" : drafts_.view(encoded.key).value_or(""));
  const Identity identity{change.position, output, 0, change.copy_id, key};
  add(topic, encoded, &identity);
}

bool Notices::add_description(const Change& change) {
  const Table& table = *change.table;
  const bool has_shape =
      change.op != Op::message && (change.copied == Copied::no || change.op != Op::truncate);
  if (config_.output.schema_topic.empty() || !has_shape) return false;
  if (std::exchange(table.derived<Described>([] { return Described(); }).done, true)) return false;

  const Encoded encoded = encoder_.description(drafts_.buffer(), table);
  shape_ = digest(drafts_.view(encoded.value).value_or(""));
  const TableMemory& memory = session_.journal.memory_of(table.name);
  const bool is_replay = change.copied == Copied::no && change.position <= memory.shape_position;
  if (memory.shape == shape_ || is_replay) return false;
  add_about(change, session_.topics.open(config_.output.schema_topic), encoded, Output::schema);
  return true;
}

void Notices::remember_description(const Change& change) {
  TableMemory memory = session_.journal.memory_of(change.table->name);
  memory.shape = shape_;
  memory.shape_position =
      change.copied == Copied::no ? change.position : session_.outbox.reached().position;
  session_.journal.remember(change.table->name, memory);
}

void Notices::add_dead_letter(const Change& change, const Error& cause) {
  Topic& topic = session_.topics.open(config_.dead_letter.topic);
  // A row that was too large to deliver is often too large to report; then less of it goes.
  for (DeadLetterContent content = config_.dead_letter.content;;
       content = static_cast<DeadLetterContent>(static_cast<int>(content) - 1)) {
    drafts_.clear();
    const Encoded encoded = encoder_.dead_letter(drafts_.buffer(), change, cause.what(), content);
    const size_t size =
        drafts_.buffer().size() + encoded.key.value_or(Slice()).size + max_identity_bytes;
    if (size <= topic.limits.max_record_bytes || content == DeadLetterContent::none) {
      return add_about(change, topic, encoded, Output::dead_letter);
    }
  }
}

void Notices::add_transaction(const TransactionTally& tally, const Position& position) {
  const std::string& chosen = config_.events.transaction_topic;
  Topic& topic =
      router_.routed_topic(chosen.empty() ? config_.kafka.topic_prefix + ".transaction" : chosen);
  const Identity identity{position, tally.events == 0 ? Output::begin : Output::end};
  add(topic, encoder_.transaction(drafts_.buffer(), topic.name, tally), &identity);
}

void Notices::add_heartbeat() {
  const std::string& chosen = config_.heartbeat.topic;
  Topic& topic = router_.routed_topic(
      chosen.empty() ? "__debezium-heartbeat." + config_.kafka.topic_prefix : chosen);
  const Encoded encoded = encoder_.heartbeat(drafts_.buffer(), topic.name);
  drafts_.add({&topic, 0, false, encoded.key, encoded.value, encoded.headers}, nullptr);
}

}  // namespace pgsluice
