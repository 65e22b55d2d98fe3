// Runs a Lua script on one change, and shows its verdict as text.
#pragma once

#include <fmt/core.h>

#include <deque>

#include "checks.h"
#include "encode/readable_json.h"
#include "model/headers.h"
#include "model/values.h"
#include "script/lua_script.h"

namespace pgsluice::test {

struct Field {
  std::string name;
  Type type = Type::text;
  std::string text;  // As PostgreSQL prints it.
  Value::State state = Value::State::present;
};

using Fields = std::vector<Field>;

// A change to a table in the schema public, whose key is its first column.
class SampleChange {
 public:
  SampleChange(const std::string& name, Op op, const Fields& fields, const Fields& old = {}) {
    table_.name = {"public", name};
    table_.key = {0};
    for (const Field& field : fields) {
      Column& column = table_.columns.emplace_back();
      column.name = field.name;
      column.type = field.type;
    }
    change.op = op;
    change.table = &table_;
    change.commit = &commit_;
    change.position = {commit_.lsn, 0x7000'0000'0000'0001, 0};
    (op == Op::remove ? change.before : change.after) = add_row(fields);
    if (!old.empty()) change.before = add_row(old);
  }
  SampleChange(const SampleChange&) = delete;
  SampleChange& operator=(const SampleChange&) = delete;

  Change change;

 private:
  const Row* add_row(const Fields& fields) {
    std::vector<Value>& values = values_.emplace_back();
    for (const Field& field : fields) {
      Buffer& bytes = bytes_.emplace_back();
      if (field.state == Value::State::present) append_from_text(bytes, field.type, field.text);
      values.push_back({bytes.view(), field.state});
    }
    return &rows_.emplace_back(Row{values, 4'000'000'007, 18'446'744'073'709'551'613U});
  }

  Table table_;
  Commit commit_{0x7000'0000'0000'0100, 4'000'000'001, 1'700'000'000'123'457};
  std::deque<Buffer> bytes_;
  std::deque<std::vector<Value>> values_;
  std::deque<Row> rows_;
};

class Scripted {
 public:
  static constexpr int32_t partitions = 6;

  Scripted() {
    config.time_limit = Milliseconds(5000);
    config.memory_limit_mb = 64;
  }

  // The script that `config` names.
  void load() {
    script_.reset();
    script_ = load_lua_script(config);
    reconnect();
  }

  void load(const std::string& source) {
    config.body = source;
    load();
  }

  void reload() { script_->reload(); }
  void reconnect() {
    script_->start([this](std::string_view topic) { return partition_count(topic); });
  }

  // The body starts on line 1.
  void load_process(const std::string& body) {
    load("function Process(op, name, fields, extra, meta) " + body + "\nend");
  }

  // As "topic:partition ... field=value ...", with values in JSON. Empty for a skipped row.
  std::string process(const SampleChange& sample) {
    const Verdict verdict = script_->process(sample.change);
    Buffer out;
    for (const Destination& to : verdict.destinations) {
      out.append(fmt::format("{}:{} ", to.topic, to.partition));
    }
    for (const Edit& edit : verdict.edits) {
      out.append(fmt::format("{}=", edit.name));
      if (edit.action == Edit::Action::set) {
        ReadableJson().append(out, edit.type, Column(), edit.bytes);
      } else {
        out.append(edit.action == Edit::Action::remove ? "REMOVE" : "null");
      }
      out.append(' ');
    }
    for (const auto& [name, part] : {std::pair("key", verdict.key), {"value", verdict.value}}) {
      if (part.given) out.append(fmt::format("{}<{}> ", name, part.bytes.value_or("NULL")));
    }
    for_each_header(verdict.headers, [&](std::string_view name, auto value) {
      out.append(fmt::format("header:{}<{}> ", name, value.value_or("NULL")));
    });
    return std::string(out.view().substr(0, out.size() - 1));
  }
  std::string process() { return process(plain_); }

  std::string run(const std::string& body, const SampleChange& sample) {
    load_process(body);
    return process(sample);
  }
  std::string run(const std::string& body) { return run(body, plain_); }

  // What tostring() makes of the expression, within Process.
  std::string evaluate(const std::string& expression, const SampleChange& sample) {
    load_process("return { t = 0 }, { result = tostring((" + expression + ")) }");
    return script_->process(sample.change).edits.front().bytes;
  }
  std::string evaluate(const std::string& expression) { return evaluate(expression, plain_); }

  std::string failure(const std::string& body, const SampleChange& sample) {
    load_process(body);
    return refusal(ErrorKind::undeliverable, [&] { process(sample); });
  }
  std::string failure(const std::string& body) { return failure(body, plain_); }

  ScriptConfig config;
  Script::PartitionCount partition_count = [](std::string_view) { return partitions; };

 private:
  SampleChange plain_{"t", Op::insert, {{"id", Type::integer, "7"}, {"v", Type::text, "seven"}}};
  std::unique_ptr<Script> script_;
};

}  // namespace pgsluice::test
