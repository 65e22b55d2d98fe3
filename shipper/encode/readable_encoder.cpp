#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/json_text.h"
#include "encode/connect/json.h"
#include "encode/debezium/debezium_encoder.h"
#include "encode/make_encoder.h"
#include "encode/record_encoder.h"
#include "encode/reports.h"
#include "model/headers.h"

namespace pgsluice {
namespace {

bool is_flat_member(std::string_view name) {
  return name == "__op" || name == "__table" || name == "__unchanged";
}

// The parts of a record that are the same for all of a table's rows.
struct TableParts {
  std::string qualified;
  std::string in_source;
  std::vector<std::string_view> clashing_columns;
};

const TableParts& parts_of(const Table& table) {
  return table.derived<TableParts>([&] {
    TableParts parts{json_string(table.name.qualified()),
                     fmt::format(R"(,"schema":{},"table":{},"txId":)",
                                 json_string(table.name.schema), json_string(table.name.name)),
                     {}};
    for (const Column& column : table.columns) {
      if (is_flat_member(column.name)) parts.clashing_columns.emplace_back(column.name);
    }
    return parts;
  });
}

void refuse_clashes(const TableParts& parts, Edits edits) {
  const auto clash = [](std::string_view name) {
    return Error(ErrorKind::undeliverable,
                 fmt::format("the field {} clashes with a member of the flat envelope", name),
                 R"(Exclude or remove the field, or set output.envelope = "debezium".)");
  };
  for (const Edit& edit : edits) {
    if (edit.action != Edit::Action::remove && is_flat_member(edit.name)) throw clash(edit.name);
  }
  for (const std::string_view name : parts.clashing_columns) {
    const auto removes = [&](const Edit& edit) { return edit.name == name; };
    if (std::none_of(edits.begin(), edits.end(), removes)) throw clash(name);
  }
}

class ReadableEncoder final : public RecordEncoder {
 public:
  ReadableEncoder(const Config& config, std::string_view database)
      : RecordEncoder(config, database),
        envelope_(config.output.envelope),
        tombstones_(config.output.tombstones),
        source_start_(
            fmt::format(R"(,"source":{{"version":"{}","connector":"postgresql","name":{},"ts_ms":)",
                        PGSLUICE_VERSION, json_string(config.kafka.topic_prefix))),
        source_database_(fmt::format(R"(","db":{},"sequence":"[\")", json_string(database))) {}

  void set_time(WallTime now) override {
    const int64_t ns = std::chrono::nanoseconds(now.time_since_epoch()).count();
    RecordEncoder::set_time(now);
    time_.clear();
    time_.append(R"(","ts_ms":)");
    time_.append_number(ns / 1'000'000);
    time_.append(R"(,"ts_us":)");
    time_.append_number(ns / 1000);
    time_.append(R"(,"ts_ns":)");
    time_.append_number(ns);
    time_.append(',');
  }

  Encoded event(Buffer& out, const Event& event) override {
    const Change& change = event.change;
    if (change.op == Op::message) [[unlikely]]
      return message(out, event);
    Encoded encoded;
    if (event.other_half != nullptr) [[unlikely]]
      encoded.headers = out.slice([&] { append_other_key(out, event); });
    rows_.use(*change.table, event.edits);
    const Slice key_bytes = out.slice([&] {
      if (change.op == Op::truncate) return append_table_key(out, *change.table);
      rows_.append_key(out, change.row());
    });
    if (key_bytes.size > 0) encoded.key = key_bytes;
    encoded.value = out.slice([&] { append_value(out, event); });
    encoded.has_tombstone = change.op == Op::remove && encoded.key && tombstones_;
    return encoded;
  }

 private:
  void append_other_key(Buffer& out, const Event& event) {
    const Event& other = *event.other_half;
    Buffer& key = other_key_;
    key.clear();
    rows_.use(*other.change.table, other.edits);
    if (rows_.append_key(key, other.change.row()))
      append_header(out, other_key_header(event), key.view());
  }

  void append_value(Buffer& out, const Event& event) {
    if (envelope_ == Envelope::flat) {
      append_flat(out, event.change, event.edits);
    } else {
      append_envelope(out, event);
    }
    close_object(out);
  }

  void append_flat(Buffer& out, const Change& change, Edits edits) {
    const TableParts& parts = parts_of(*change.table);
    out.append('{');
    if (change.op != Op::truncate) {
      refuse_clashes(parts, edits);
      rows_.append_edited(out, change.row());
    }
    out.append(R"("__op":")");
    out.append(letter_of(change));
    out.append(R"(","__table":)");
    out.append(parts.qualified);
    out.append(',');
    if (change.op != Op::remove) rows_.append_unchanged(out, R"("__unchanged":)", change.after);
  }

  void append_envelope(Buffer& out, const Event& event) {
    const Change& change = event.change;
    out.append(R"({"before":)");
    if (change.op == Op::remove) {
      append_object(out, change.before != nullptr || !event.edits.empty(),
                    [&] { rows_.append_edited(out, change.before); });
    } else {
      append_object(out, change.before != nullptr,
                    [&] { rows_.append_unedited(out, *change.before); });
    }
    out.append(R"(,"after":)");
    append_object(out, change.after != nullptr, [&] { rows_.append_edited(out, change.after); });
    append_source(out, change);
    if (event.order.total == 0) [[likely]] {
      out.append(R"(,"xmin":null,"origin":null,"origin_lsn":null},"transaction":null,"op":")");
    } else {
      out.append(R"(,"xmin":null,"origin":null,"origin_lsn":null},)");
      metadata().describe(event);
      block_.append(out, [&](Writer& to) { metadata().write_transaction(to); });
      out.append(R"(,"op":")");
    }
    out.append(letter_of(change));
    out.append(time_.view());
    rows_.append_unchanged(out, R"("unchanged":)", change.after);
  }

  void append_source(Buffer& out, const Change& change) {
    if (*change.commit != commit_ || change.copied != copied_)
      describe(*change.commit, change.copied);
    std::array<char, 20> digits{};
    const std::string_view lsn(
        digits.data(), std::to_chars(digits.begin(), digits.end(), change.position.lsn).ptr);
    out.append(commit_start_.view());
    out.append(lsn);
    out.append(commit_times_.view());
    out.append(parts_of(*change.table).in_source);
    out.append(commit_xid_.view());
    out.append(lsn);
  }

  void describe(const Commit& commit, Copied copied) {
    copied_ = copied;
    commit_ = commit;
    commit_start_.clear();
    commit_start_.append(source_start_);
    commit_start_.append_number(commit.time_us / 1000);
    commit_start_.append(R"(,"snapshot":")");
    commit_start_.append(snapshot_word(copied));
    commit_start_.append(source_database_);
    commit_start_.append_number(commit.lsn);
    commit_start_.append(R"(\",\")");
    commit_times_.clear();
    commit_times_.append(R"(\"]","ts_us":)");
    commit_times_.append_number(commit.time_us);
    commit_times_.append(R"(,"ts_ns":)");
    commit_times_.append_number(commit.time_us);
    if (commit.time_us != 0) commit_times_.append("000");
    commit_xid_.clear();
    if (copied == Copied::no) {
      commit_xid_.append_number(commit.xid);
    } else {
      commit_xid_.append("null");
    }
    commit_xid_.append(R"(,"lsn":)");
  }

  Envelope envelope_;
  bool tombstones_;
  std::string source_start_;
  std::string source_database_;
  JsonRows rows_;
  JsonWriter block_{Encoding::json};
  Buffer other_key_;
  Buffer time_;
  // The parts of `source` that all of a transaction's rows share.
  Commit commit_;
  Copied copied_ = Copied::no;
  Buffer commit_start_;
  Buffer commit_times_;
  Buffer commit_xid_;
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(const Config& config, std::string_view database,
                                      const Query& query) {
  if (config.output.values == Values::debezium)
    return make_debezium_encoder(config, database, query);
  return std::make_unique<ReadableEncoder>(config, database);
}

}  // namespace pgsluice
