#include "pipeline/composer.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/log.h"

namespace pgsluice {
namespace {

struct WarnedOfKeylessDelete {
  bool done = false;
};

// A change of key, as a delete and an insert.
std::pair<Change, Change> halves_of(const Change& change) {
  std::pair halves(change, change);
  halves.first.op = Op::remove;
  halves.first.after = nullptr;
  halves.second.op = Op::insert;
  halves.second.before = nullptr;
  return halves;
}

// Of the key that tells the table's rows apart, without what the script has overwritten.
std::string digest_of_own_key(const Event& event, const std::vector<size_t>& key) {
  std::string text;
  for (const size_t column : key) {
    const auto edit = std::find_if(event.edits.begin(), event.edits.end(),
                                   [&](const Edit& each) { return each.column == column; });
    const std::string_view bytes =
        edit != event.edits.end() ? edit->bytes : event.change.after->values[column].bytes;
    text += fmt::format("{}:{}", bytes.size(), bytes);
  }
  return digest(text);
}

}  // namespace

Composer::Composer(Session& session, Encoder& encoder, Drafts& drafts, Script* script)
    : session_(session),
      config_(session.environment.config),
      counters_(session.environment.counters),
      encoder_(encoder),
      drafts_(drafts),
      script_(script),
      router_(session),
      selection_(config_),
      outbox_events_(config_.outbox) {}

uint64_t Composer::events_in(const Change& change) const {
  if (!changes_key(change)) return selection_.of(change) == Selection::Use::skip ? 0 : 1;
  const auto [removal, insertion] = halves_of(change);
  return (is_sent(removal) ? 1 : 0) + (is_sent(insertion) ? 1 : 0);
}

void Composer::compose(const Change& change, EventOrder order) {
  if (changes_key(change)) return add_key_change(change, order);
  const Selection::Use use = selection_.of(change);
  if (use == Selection::Use::skip) [[unlikely]] {
    ++counters_.skipped_by_setting;
    return;
  }
  if (change.too_large) [[unlikely]] {
    throw Error(ErrorKind::undeliverable, "the row is too large for the plugin to send",
                "Exclude the large column, or raise max-row-size in [slot.options].");
  }
  if (!change.table->excluded_key_column.empty()) [[unlikely]] {
    throw excluded_key_error(change.table->excluded_key_column);
  }
  if (use == Selection::Use::outbox) return add_outbox_event(change);
  if (change.op == Op::message) return add_message(change, order);
  if (change.op == Op::truncate) return add_truncate(change, order);
  add_whole(change, order);
}

void Composer::add_whole(const Change& change, EventOrder order) {
  const Verdict verdict = judge(change);
  add_row({change, {}, verdict.edits, nullptr, order}, verdict, Output::row);
}

void Composer::add_message(const Change& change, EventOrder order) {
  Topic& topic = router_.routed_topic(config_.kafka.topic_prefix + ".message");
  const Encoded encoded =
      encoder_.event(drafts_.buffer(), {change, topic.name, {}, nullptr, order});
  const int32_t partition =
      router_.partition_by_key(topic, *change.table, drafts_.view(encoded.key));
  const Identity identity{change.position};
  drafts_.add({&topic, partition, true, encoded.key, encoded.value, encoded.headers}, &identity);
}

void Composer::add_outbox_event(const Change& change) {
  const Verdict verdict = outbox_events_.judge(change);
  Topic& topic = router_.routed_topic(verdict.destinations.front().topic);
  Buffer& out = drafts_.buffer();
  const auto write = [&](const Override& text, Encoder::Part part,
                         OutboxFormat format) -> std::optional<Slice> {
    if (!text.bytes) return std::nullopt;
    return out.slice([&] {
      if (format == OutboxFormat::raw) return out.append(*text.bytes);
      encoder_.lone_text(out, topic.name, part, *text.bytes);
    });
  };
  const Encoded encoded{write(verdict.key, Encoder::Part::key, config_.outbox.key_format),
                        write(verdict.value, Encoder::Part::value, config_.outbox.payload_format),
                        out.slice([&] { out.append(verdict.headers); })};
  Identity identity{change.position, Output::row, 0, change.copy_id};
  if (change.copied != Copied::no)
    identity.row = name_copied_row({change, topic.name}, verdict, encoded);
  // The hints are of the outbox's own key, and would part one aggregate's events.
  const int32_t partition =
      router_.partition_by_key(topic, *change.table, drafts_.view(encoded.key));
  drafts_.add({&topic, partition, true, encoded.key, encoded.value, encoded.headers}, &identity);
}

void Composer::add_key_change(const Change& change, EventOrder order) {
  const auto [removal, insertion] = halves_of(change);
  if (!is_sent(removal) || !is_sent(insertion)) {
    ++counters_.skipped_by_setting;
    if (is_sent(removal)) add_whole(removal, order);
    if (is_sent(insertion)) add_whole(insertion, order);
    return;
  }
  const Verdict first = first_half_.keep(judge(removal));
  const Verdict second = judge(insertion);
  Event old_half{removal, {}, first.edits, nullptr, order};
  Event new_half{insertion, {}, second.edits, nullptr, order};
  if (order.total != 0) new_half.order = {order.total + 1, order.in_table + 1};
  if (!is_skipped(second) && !second.key.given) old_half.other_half = &new_half;
  if (!is_skipped(first) && !first.key.given) new_half.other_half = &old_half;
  add_row(old_half, first, Output::row);
  add_row(new_half, second, Output::new_key);
}

void Composer::add_row(Event event, const Verdict& verdict, Output output) {
  const Change& change = event.change;
  Identity identity{change.position, output, 0, change.copy_id};
  const auto add = [&](Topic& topic, int32_t partition) {
    event.topic = topic.name;
    add_record(event, verdict, topic, partition, identity);
    ++identity.ordinal;
  };
  if (script_ == nullptr) add(router_.default_topic_of(*change.table), Destination::any_partition);
  if (is_skipped(verdict)) ++counters_.skipped_by_script;
  for (const Destination& to : verdict.destinations) {
    add(router_.chosen_topic(*change.table, to.topic), to.partition);
  }
}

void Composer::add_record(const Event& event, const Verdict& verdict, Topic& topic,
                          int32_t partition, Identity identity) {
  const Change& change = event.change;
  Encoded encoded = encoder_.event(drafts_.buffer(), event);
  apply_overrides(encoded, event, verdict);
  if (!encoded.has_record && !encoded.has_tombstone) {
    ++counters_.skipped_by_setting;
    return;
  }
  if (change.op == Op::remove && !encoded.key && identity.ordinal == 0)
    count_keyless_delete(*change.table);
  if (change.copied != Copied::no) identity.row = name_copied_row(event, verdict, encoded);

  Drafts::Draft draft{
      &topic,
      router_.partition_of(topic, partition, change, drafts_.view(encoded.key)),
      partition == Destination::any_partition && config_.kafka.partitioner == Partitioner::murmur2,
      encoded.key,
      encoded.value,
      encoded.headers};
  if (encoded.has_record) drafts_.add(draft, &identity);
  if (!encoded.has_tombstone) return;
  draft.value.reset();
  identity.output = Output::tombstone;
  drafts_.add(draft, &identity);
}

void Composer::apply_overrides(Encoded& encoded, const Event& event, const Verdict& verdict) {
  Buffer& out = drafts_.buffer();
  const auto replace = [&](std::optional<Slice>& part, const Override& with) {
    if (!with.given) return;
    part.reset();
    if (with.bytes) part = out.slice([&] { out.append(*with.bytes); });
  };
  replace(encoded.key, verdict.key);
  replace(encoded.value, verdict.value);
  if (verdict.key.given || verdict.value.given) {
    encoded.has_record |= verdict.value.given;
    encoded.has_tombstone = event.change.op == Op::remove && encoded.key &&
                            config_.output.tombstones && (encoded.value || !encoded.has_record);
  }
  if (verdict.headers.empty()) return;
  const std::string own(out.view(encoded.headers));
  encoded.headers = out.slice([&] {
    out.append(own);
    out.append(verdict.headers);
  });
}

// Read-back takes two copied rows of the same name to be one.
std::string_view Composer::name_copied_row(const Event& event, const Verdict& verdict,
                                           const Encoded& encoded) {
  const Table& table = *event.change.table;
  const std::vector<size_t>& key = table.own_key ? *table.own_key : table.key;
  if (key.empty()) return copied_row_ = '#' + std::to_string(event.change.copy_ordinal);
  if (table.own_key || verdict.key.given || !encoded.key ||
      config_.output.key_encoding != Encoding::json) {
    return copied_row_ = digest_of_own_key(event, key);
  }
  return copied_row_ = drafts_.buffer().view(*encoded.key);
}

void Composer::count_keyless_delete(const Table& table) {
  ++counters_.keyless_deletes;
  auto& warned = table.derived<WarnedOfKeylessDelete>([] { return WarnedOfKeylessDelete(); });
  if (std::exchange(warned.done, true)) return;
  log::warning(
      "deletes on {} have no key, and are sent with a null one; give the table a primary "
      "key that is not deferrable, with REPLICA IDENTITY DEFAULT",
      table.name.qualified());
}

void Composer::add_truncate(const Change& change, EventOrder order) {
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

  Identity identity{change.position, Output::truncate, 0, change.copy_id};
  if (change.copied != Copied::no) identity.row = copied_row_ = table.name.qualified();
  for (Topic* topic : router_.topics_used_by(table)) {
    session_.topics.refresh(*topic);
    const Encoded encoded =
        encoder_.event(drafts_.buffer(), {change, topic->name, {}, nullptr, order});
    for (int32_t partition = 0; encoded.has_record && partition < topic->partitions; ++partition) {
      drafts_.add({topic, partition, false, encoded.key, encoded.value, encoded.headers},
                  &identity);
      ++identity.ordinal;
    }
  }
  if (identity.ordinal == 0)
    ++(script_ != nullptr ? counters_.skipped_by_script : counters_.skipped_by_setting);
}

}  // namespace pgsluice
