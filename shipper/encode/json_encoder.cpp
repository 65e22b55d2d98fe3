#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/error.h"
#include "encode/json_rows.h"
#include "encode/json_text.h"
#include "encode/make_encoder.h"

namespace pgsluice {
namespace {

char letter_of(const Change& change) {
  return change.op == Op::insert && change.copied != Copied::no
             ? 'r'
             : "cudtm"[static_cast<size_t>(change.op)];
}

constexpr std::array<std::string_view, 4> snapshot_words{"false", "first", "true", "last"};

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

// A message can quote a script's bytes, which need not be text.
std::string printable(std::string_view message) {
  std::string text(message);
  if (!is_utf8(text))
    std::replace_if(
        text.begin(), text.end(), [](char c) { return (c & 0x80) != 0; }, '?');
  return text;
}

class JsonEncoder final : public Encoder {
 public:
  JsonEncoder(const Config& config, std::string_view database)
      : envelope_(config.output.envelope),
        tombstones_(config.output.tombstones),
        name_(config.kafka.topic_prefix),
        source_start_(
            fmt::format(R"(,"source":{{"version":"{}","connector":"postgresql","name":{},"ts_ms":)",
                        PGSLUICE_VERSION, json_string(config.kafka.topic_prefix))),
        source_database_(fmt::format(R"(","db":{},"sequence":"[\")", json_string(database))) {}

  void set_time(WallTime now) override {
    const int64_t ns = std::chrono::nanoseconds(now.time_since_epoch()).count();
    now_ms_ = ns / 1'000'000;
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
    Encoded encoded;
    const Slice key_bytes = out.slice([&] {
      if (change.op == Op::truncate) return table_key(out, *change.table);
      key(out, change, event.edits);
    });
    if (key_bytes.size > 0) encoded.key = key_bytes;
    encoded.value = out.slice([&] { value(out, change, event.edits); });
    encoded.has_tombstone = change.op == Op::remove && encoded.key && tombstones_;
    return encoded;
  }

  Encoded heartbeat(Buffer& out, std::string_view /*topic*/) override {
    return {
        out.slice([&] { out.append(fmt::format(R"({{"serverName":{}}})", json_string(name_))); }),
        out.slice([&] { out.append(fmt::format(R"({{"ts_ms":{}}})", now_ms_)); })};
  }

  Encoded transaction(Buffer& out, std::string_view /*topic*/,
                      const TransactionTally& tally) override {
    const std::string id = fmt::format(R"("id":"{}:{}")", tally.commit.xid, tally.commit.lsn);
    return {out.slice([&] { out.append('{' + id + '}'); }), out.slice([&] {
              out.append(fmt::format(R"({{"status":"{}",{},"event_count":{},"ts_ms":{}}})",
                                     tally.events == 0 ? "BEGIN" : "END", id, tally.events,
                                     tally.commit.time_us / 1000));
            })};
  }

  void lone_text(Buffer& out, std::string_view /*topic*/, Part /*part*/,
                 std::string_view text) override {
    append_json_string(out, text);
  }

  Encoded description(Buffer& out, const Table& table) override {
    return {out.slice([&] { table_key(out, table); }),
            out.slice([&] { append_description(out, table); })};
  }

  Encoded dead_letter(Buffer& out, const Change& change, std::string_view cause,
                      DeadLetterContent content) override {
    return {out.slice([&] { dead_letter_key(out, change); }),
            out.slice([&] { append_dead_letter(out, change, cause, content); })};
  }

 private:
  bool key(Buffer& out, const Change& change, Edits edits) {
    rows_.use(*change.table, edits);
    const size_t start = out.size();
    out.append('{');
    const bool has_key = rows_.append_key(out, change.row());
    close_object(out);
    if (!has_key) out.truncate(start);
    return has_key;
  }

  void value(Buffer& out, const Change& change, Edits edits) {
    rows_.use(*change.table, edits);
    if (envelope_ == Envelope::flat) {
      append_flat(out, change, edits);
    } else {
      append_envelope(out, change, edits);
    }
    close_object(out);
  }

  static void table_key(Buffer& out, const Table& table) {
    out.append(fmt::format(R"({{"__table":{}}})", parts_of(table).qualified));
  }

  static void append_description(Buffer& out, const Table& table) {
    out.append(fmt::format(R"({{"schema":{},"table":{},"oid":{},"columns":[)",
                           json_string(table.name.schema), json_string(table.name.name),
                           table.oid));
    for (const Column& column : table.columns) {
      out.append(fmt::format(R"({{"name":{},"type":{},"nullable":{}}},)", json_string(column.name),
                             json_string(column.type_name), !column.not_null));
    }
    close_object(out, ']');
    out.append(R"(,"key":[)");
    for (const size_t column : table.key) out.append(json_string(table.columns[column].name) + ',');
    close_object(out, ']');
    out.append('}');
  }

  static void dead_letter_key(Buffer& out, const Change& change) {
    const std::string position =
        change.copied == Copied::no
            ? format_position(change.position)
            : fmt::format("copy:{}:{}", change.copy_id, change.copy_ordinal + 1);
    out.append(fmt::format(R"({{"table":{},"position":"{}"}})", parts_of(*change.table).qualified,
                           position));
  }

  void append_dead_letter(Buffer& out, const Change& change, std::string_view cause,
                          DeadLetterContent content) {
    constexpr size_t max_cause_bytes = 2000;
    dead_letter_key(out, change);
    out.truncate(out.size() - 1);
    out.append(fmt::format(R"(,"op":"{}","cause":{})", letter_of(change),
                           json_string(printable(cause.substr(0, max_cause_bytes)))));
    if (content >= DeadLetterContent::key) {
      out.append(R"(,"key":)");
      if (!key(out, change, {})) out.append("null");
    }
    if (content == DeadLetterContent::row) {
      out.append(R"(,"row":)");
      append_row(out, change.row() != nullptr, [&] { rows_.append_edited(out, change.row()); });
    }
    out.append('}');
  }

  template <class Members>
  static void append_row(Buffer& out, bool present, const Members& members) {
    if (!present) return out.append("null");
    out.append('{');
    members();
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

  void append_envelope(Buffer& out, const Change& change, Edits edits) {
    out.append(R"({"before":)");
    if (change.op == Op::remove) {
      append_row(out, change.before != nullptr || !edits.empty(),
                 [&] { rows_.append_edited(out, change.before); });
    } else {
      append_row(out, change.before != nullptr,
                 [&] { rows_.append_unedited(out, *change.before); });
    }
    out.append(R"(,"after":)");
    append_row(out, change.after != nullptr, [&] { rows_.append_edited(out, change.after); });
    append_source(out, change);
    out.append(R"(,"xmin":null,"origin":null,"origin_lsn":null},"transaction":null,"op":")");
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
    commit_start_.append(snapshot_words.at(static_cast<size_t>(copied)));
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
  std::string name_;
  int64_t now_ms_ = 0;
  std::string source_start_;
  std::string source_database_;
  JsonRows rows_;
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
                                      const Query& /*query*/) {
  return std::make_unique<JsonEncoder>(config, database);
}

}  // namespace pgsluice
