#include "pipeline/composer.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/log.h"

namespace pgsluice {
namespace {

struct Announced {
  bool shape = false;
  bool keyless_delete = false;
};

Announced& announced(const Table& table) {
  return table.derived<Announced>([] { return Announced(); });
}

}  // namespace

Composer::Composer(Session& session, Script* script)
    : session_(session),
      config_(session.environment.config),
      counters_(session.environment.counters),
      script_(script),
      encoder_(session.environment.connector.encoder(session.server)),
      router_(session),
      drafts_(session.server.source) {}

const Drafts& Composer::compose(const Change& change) {
  drafts_.begin(change);
  if (change.too_large) [[unlikely]] {
    throw Error(ErrorKind::undeliverable, "the row is too large for the plugin to send",
                "Exclude the large column, or raise max-row-size in [slot.options].");
  }
  if (!change.table->excluded_key_column.empty()) [[unlikely]] {
    throw excluded_key_error(change.table->excluded_key_column);
  }
  if (change.op == Op::truncate) {
    add_truncate(change);
  } else if (changes_key(change)) {
    Change half = change;
    half.op = Op::remove;
    half.after = nullptr;
    add_row(half, Output::row);
    half = change;
    half.op = Op::insert;
    half.before = nullptr;
    add_row(half, Output::new_key);
  } else {
    add_row(change, Output::row);
  }
  return drafts_;
}

void Composer::add_row(const Change& change, Output output) {
  const Verdict verdict = script_ != nullptr ? script_->process(change) : Verdict();
  if (script_ != nullptr && verdict.destinations.empty()) {
    ++counters_.skipped_by_script;
    return;
  }
  bool has_key = false;
  std::optional key =
      drafts_.slice([&](Buffer& out) { has_key = encoder_->key(out, change, verdict.edits); });
  if (!has_key) key.reset();
  const auto value =
      drafts_.slice([&](Buffer& out) { encoder_->value(out, change, verdict.edits); });
  if (change.op == Op::remove && !key) count_keyless_delete(*change.table);

  uint32_t ordinal = 0;
  const auto add = [&](Topic& topic, int32_t chosen) {
    const int32_t partition = router_.partition_of(
        topic, chosen, change, key ? std::optional(drafts_.view(*key)) : std::nullopt);
    drafts_.add(topic, partition, output, ordinal, key, value);
    if (change.op == Op::remove && key) {
      drafts_.add(topic, partition, Output::tombstone, ordinal, key, {});
    }
    ++ordinal;
  };
  if (script_ == nullptr) add(router_.default_topic_of(*change.table), Destination::any_partition);
  for (const Destination& to : verdict.destinations) {
    add(router_.chosen_topic(*change.table, to.topic), to.partition);
  }
}

void Composer::count_keyless_delete(const Table& table) {
  ++counters_.keyless_deletes;
  if (std::exchange(announced(table).keyless_delete, true)) return;
  log::warning(
      "deletes on {} have no key, and are sent with a null one; give the table a primary "
      "key that is not deferrable, with REPLICA IDENTITY DEFAULT",
      table.name.qualified());
}

void Composer::add_truncate(const Change& change) {
  const Table& table = *change.table;
  if (!table.partition.empty()) {
    // As a truncate of its topic, it would make consumers drop the other partitions' rows.
    ++counters_.partition_truncates;
    log::warning(
        "the partition {} was truncated alone, which is not sent; its rows stay in the "
        "topics of {}",
        table.partition, table.name.qualified());
    return;
  }
  if (script_ == nullptr) router_.default_topic_of(table);
  const auto key = drafts_.slice([&](Buffer& out) { encoder_->table_key(out, table); });
  const auto value = drafts_.slice([&](Buffer& out) { encoder_->value(out, change, {}); });
  uint32_t ordinal = 0;
  for (Topic* topic : router_.topics_used_by(table)) {
    session_.topics.refresh(*topic);
    for (int32_t partition = 0; partition < topic->partitions; ++partition) {
      drafts_.add(*topic, partition, Output::truncate, ordinal++, key, value);
    }
  }
  if (ordinal == 0) ++counters_.skipped_by_script;
}

void Composer::add_keyed(const std::string& topic_name, Output output, Drafts::Slice key,
                         Drafts::Slice value) {
  Topic& topic = session_.topics.open(topic_name);
  const int32_t partition = session_.sink->partition_for(drafts_.view(key), topic.partitions);
  drafts_.add(topic, partition, output, 0, key, value);
}

const Drafts& Composer::dead_letter(const Change& change, const Error& cause) {
  const std::string& topic = config_.dead_letter.topic;
  const size_t room = session_.topics.open(topic).limits.max_record_bytes;
  // A row that was too large to deliver is often too large to report; then less of it goes.
  for (DeadLetterContent content = config_.dead_letter.content;;
       content = static_cast<DeadLetterContent>(static_cast<int>(content) - 1)) {
    drafts_.begin(change);
    const auto key = drafts_.slice([&](Buffer& out) { encoder_->dead_letter_key(out, change); });
    const auto value = drafts_.slice(
        [&](Buffer& out) { encoder_->dead_letter(out, change, cause.what(), content); });
    if (2 * key.size + value.size + max_identity_bytes <= room ||
        content == DeadLetterContent::none) {
      add_keyed(topic, Output::dead_letter, key, value);
      return drafts_;
    }
  }
}

const Drafts* Composer::description(const Change& change) {
  const Table& table = *change.table;
  const bool has_shape = change.copied == Copied::no || change.op != Op::truncate;
  if (config_.output.schema_topic.empty() || !has_shape || announced(table).shape) return nullptr;
  announced(table).shape = true;
  drafts_.begin(change);
  const auto key = drafts_.slice([&](Buffer& out) { encoder_->table_key(out, table); });
  const auto value = drafts_.slice([&](Buffer& out) { encoder_->description(out, table); });
  const std::string shape = digest(drafts_.view(value));
  const TableMemory& memory = session_.journal.memory_of(table.name);
  const bool is_replay = change.copied == Copied::no && change.position <= memory.shape_position;
  if (memory.shape == shape || is_replay) return nullptr;
  add_keyed(config_.output.schema_topic, Output::schema, key, value);
  shape_ = shape;
  return &drafts_;
}

void Composer::remember_description(const Change& change) {
  TableMemory memory = session_.journal.memory_of(change.table->name);
  memory.shape = shape_;
  memory.shape_position =
      change.copied == Copied::no ? change.position : session_.outbox.reached().position;
  session_.journal.remember(change.table->name, memory);
}

}  // namespace pgsluice
