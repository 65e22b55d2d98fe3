#include "cli/dry_run/rows_file.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "model/values.h"
#include "source/pgoutput/relation.h"

namespace pgsluice {
namespace {

// The same file always gives the same records.
constexpr Commit first_commit{0x100'0000, 1000, 1'700'000'000'000'000};
constexpr Lsn commit_distance = 0x100;

void require(bool holds, const std::string& problem) {
  if (holds) return;
  throw Error(
      ErrorKind::configuration, problem,
      R"(A change looks like {"op": "insert", "table": "public.orders", "row": {"id": 1}}. )"
      R"(It may also have "old", "key", "expect" and "error".)");
}

void check_entry(const Json& entry) {
  using Kind = Json::value_t;
  static const std::map<std::string, Kind> members{{"op", Kind::string},    {"table", Kind::string},
                                                   {"row", Kind::object},   {"old", Kind::object},
                                                   {"key", Kind::array},    {"expect", Kind::array},
                                                   {"error", Kind::string}, {"note", Kind::string}};
  require(entry.is_object(), "a change must be an object");
  for (const auto& [name, value] : entry.items()) {
    require(members.contains(name), fmt::format(R"("{}" is not part of a change)", name));
    require(value.type() == members.at(name),
            fmt::format(R"("{}" must be of type {})", name, Json(members.at(name)).type_name()));
  }
  require(entry.value("table", "").contains('.'), R"("table" must be given, as schema.name)");
  const std::string op = entry.value("op", "insert");
  require(std::set<std::string>{"insert", "update", "delete", "truncate", "snapshot"}.contains(op),
          R"("op" must be insert, update, delete, truncate or snapshot)");
  require(entry.contains("row") == (op != "truncate"),
          R"(every change but a truncate has a "row")");
  require(!entry.contains("old") || op == "update", R"(only an update has "old")");
}

Column column_for(const std::string& name, const Json& value) {
  const auto typed = [&](const char* type_name, uint32_t oid) {
    Column column{name, type_of(oid), type_name};
    column.type_oid = oid;
    return column;
  };
  if (value.is_null()) return {name, Type::text, ""};
  if (value.is_boolean()) return typed("boolean", 16);
  if (value.is_string()) return typed("text", 25);
  if (value.is_structured()) return typed("jsonb", 3802);
  const double number = value.get<double>();
  const bool too_large = value.is_number_float()
                             ? std::abs(number) >= 0x1p63 && std::abs(number) < 1e40
                             : value.is_number_unsigned() && value.get<uint64_t>() > INT64_MAX;
  require(!too_large, fmt::format("{} is beyond a bigint; write a numeric in quotes", name));
  return value.is_number_float() ? typed("double precision", 701) : typed("bigint", 20);
}

// As PostgreSQL prints it.
std::string text_of(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "t" : "f";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace

RowsFile::RowsFile(const std::string& path) {
  for_each_json(read_text_file(path), path, [&](const Json& document, const std::string& place) {
    if (!document.is_array())
      return cases_.push_back({place, std::make_shared<Json>(document), {}});
    for (const Json& entry : document) {
      cases_.push_back({fmt::format("{}, change {}", path, cases_.size() + 1),
                        std::make_shared<Json>(entry),
                        {}});
    }
  });
  require(!cases_.empty(), path + " has no changes");
  const auto for_each_case = [&](const auto& work) {
    for (Case& each : cases_) {
      try {
        work(each);
      } catch (const Error& error) {
        throw error.within(each.place);
      }
    }
  };
  for_each_case([&](const Case& each) { learn_columns(*each.entry); });
  for (auto& [name, shape] : shapes_) {
    Table& table = *shape.table;
    for (Column& column : table.columns) {
      if (column.type_oid == 0) column = column_for(column.name, "");
    }
    shape.columns.resize(table.columns.size());
    if (const auto id = find_by_name(table, "id")) table.key = {*id};
  }
  for_each_case([&](const Case& each) { choose_key(*each.entry); });
  for (auto& [name, shape] : shapes_) {
    shape.hashed = shape.table->key;
    for (const size_t column : shape.hashed) shape.partition_key.push_back({column, "", true});
  }
  for_each_case([&](Case& each) { each.change = change_of(*each.entry); });
}

void RowsFile::learn_columns(const Json& entry) {
  check_entry(entry);
  const std::string qualified = entry.at("table");
  std::shared_ptr<Table>& table = shapes_[qualified].table;
  if (!table) {
    std::string_view name = qualified;
    table = std::make_shared<Table>();
    table->oid = static_cast<uint32_t>(shapes_.size());
    table->name.schema = take_until(name, '.');
    table->name.name = name;
  }
  for (const char* part : {"row", "old"}) {
    const Json values = entry.value(part, Json::object());
    for (const auto& [name, value] : values.items()) {
      const Column seen = column_for(name, value);
      const auto known = find_by_name(*table, name);
      Column& column = known ? table->columns[*known] : table->columns.emplace_back(seen);
      if (column.type_oid == 0 || (column.type == Type::integer && seen.type == Type::real))
        column = seen;
      require(value.is_null() || column.type == seen.type ||
                  (column.type == Type::real && seen.type == Type::integer),
              fmt::format("{} is {} here, and {} before", name, seen.type_name, column.type_name));
    }
  }
}

void RowsFile::choose_key(const Json& entry) {
  if (!entry.contains("key")) return;
  Table& table = *shapes_.at(entry.at("table")).table;
  table.key.clear();
  for (const Json& name : entry.at("key")) {
    const auto column = find_by_name(table, text_of(name));
    require(column.has_value(), fmt::format("no row has the key's column {}", name.dump()));
    table.key.push_back(column.value_or(0));
  }
}

Change RowsFile::change_of(const Json& entry) {
  using State = Value::State;
  const Shape& shape = shapes_.at(entry.at("table"));
  const std::string op = entry.value("op", "insert");
  const auto number = static_cast<uint32_t>(commits_.size());
  Change change;
  change.table = shape.table.get();
  change.commit = &commits_.emplace_back(Commit{first_commit.lsn + number * commit_distance,
                                                first_commit.xid + number, first_commit.time_us});
  change.position = {change.commit->lsn, change.commit->lsn - commit_distance / 2, 0};
  if (op == "truncate") {
    change.op = Op::truncate;
  } else if (op == "delete") {
    change.op = Op::remove;
    change.before = row_of(entry.at("row"), shape, State::unlogged);
  } else if (op == "update") {
    change.op = Op::update;
    change.after = row_of(entry.at("row"), shape, State::unchanged);
    if (entry.contains("old")) change.before = row_of(entry.at("old"), shape, State::unlogged);
  } else {
    change.after = row_of(entry.at("row"), shape, State::null);
  }
  if (op == "snapshot") {
    change.copied = Copied::middle;
    change.copy_id = "test";
    change.copy_ordinal = number;
  }
  return change;
}

const Row* RowsFile::row_of(const Json& values, const Shape& shape, Value::State absent) {
  std::vector<Value>& made = values_.emplace_back();
  std::vector<std::string_view> texts;
  Buffer bytes;
  for (const Column& column : shape.table->columns) {
    const auto value = values.find(column.name);
    if (value == values.end() || value->is_null()) {
      texts.emplace_back();
      made.push_back({{}, value == values.end() ? absent : Value::State::null});
      continue;
    }
    texts.push_back(texts_.emplace_back(text_of(*value)));
    bytes.clear();
    append_from_text(bytes, column.type, texts.back());
    made.push_back({texts_.emplace_back(bytes.view())});
  }
  for (const size_t column : shape.table->key) {
    require(made[column].state == Value::State::present,
            fmt::format("the row lacks {}, which is part of the key",
                        shape.table->columns[column].name));
  }
  Row& row = rows_.emplace_back(Row{made, {}, {}});
  add_hints(row, shape, texts, bytes);
  return &row;
}

}  // namespace pgsluice
