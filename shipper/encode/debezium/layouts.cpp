#include "encode/debezium/layouts.h"

#include <map>
#include <set>

#include "base/bytes.h"
#include "encode/debezium/column_facts.h"
#include "encode/debezium/defaults.h"

namespace pgsluice {
namespace {

using NameSet = std::set<std::string, std::less<>>;

// A script that makes up field names could otherwise fill the memory.
constexpr size_t max_edited_layouts = 128;

// What an edit does to its field's schema. Any other choice is the field's new Type.
constexpr char keeps_type = 'k';
constexpr char removes = 'r';
constexpr char nulls = 'n';

std::string placeholder_in(std::string_view setting) {
  if (!setting.starts_with("hex:")) return std::string(setting);
  const std::string_view digits = setting.substr(4);
  if (digits.size() % 2 == 0 &&
      digits.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos) {
    std::string bytes = held_bytes(Type::bytea, "\\x" + std::string(digits));
    if (is_utf8(bytes)) return bytes;
  }
  throw Error(ErrorKind::configuration, "output.placeholder is not UTF-8 text in hexadecimal",
              "It stands for text too. After hex:, write two digits for each byte.");
}

Type type_of_value(const Edit& edit) {
  if (edit.type != Type::json) return edit.type;
  if (edit.bytes == "true" || edit.bytes == "false") return Type::boolean;
  if (parse_number<int64_t>(edit.bytes)) return Type::integer;
  return parse_number<double>(edit.bytes) ? Type::real : Type::json;
}

}  // namespace

struct Layouts::Known {
  std::vector<ColumnFacts> facts;
  std::vector<NameSet> seen_labels{};  // For each column.
  std::set<size_t> with_null_elements{};
  NameSet real_fields{};  // Once a script's field has had a fraction, it stays a double.
  Layout plain{};
  std::map<std::string, Layout, std::less<>> edited{};
};

Layouts::Layouts(OutputConfig output, Query query)
    : output_(std::move(output)),
      query_(std::move(query)),
      placeholder_(placeholder_in(output_.placeholder)),
      has_schemas_(output_.uses(Encoding::json_with_schema) || output_.uses(Encoding::avro)) {}

Layout& Layouts::of(const Change& change, Edits edits) {
  const Table& table = *change.table;
  Known& known = table.derived<Known>([&] {
    Known made{read_column_facts(table, query_)};
    lay_out_columns(made, table);
    return made;
  });
  if (has_schemas_) {
    bool learned = learn_from(known, change.before, table);
    learned |= learn_from(known, change.after, table);
    for (const Edit& edit : edits) {
      if (edit.action == Edit::Action::set_null && edit.column)
        learned |= std::exchange(known.facts[*edit.column].not_null, false);
    }
    if (learned) lay_out_columns(known, table);
  }
  return edits.empty() ? known.plain : edited(known, edits);
}

// A schema must admit the row, though the catalog that it came from is older or newer.
bool Layouts::learn_from(Known& known, const Row* row, const Table& table) const {
  bool learned = false;
  for (size_t i = 0; row != nullptr && i < row->values.size(); ++i) {
    const Value& value = row->values[i];
    ColumnFacts& facts = known.facts[i];
    if (value.state == Value::State::null) learned |= std::exchange(facts.not_null, false);
    if (value.state != Value::State::present) continue;
    if (table.columns[i].type == Type::array) {
      const Schema& schema = known.plain.fields[i].conversion.schema;
      if (schema.kind == Schema::Kind::array && !schema.parts[0].optional &&
          value.bytes.contains("NULL"))
        learned |= known.with_null_elements.insert(i).second;
    } else if (facts.is_enum() && !known.seen_labels[i].contains(value.bytes)) {
      if (auto today = read_column_facts(table, query_)[i].user_type) facts.user_type = today;
      known.seen_labels[i].emplace(value.bytes);
      lay_out_columns(known, table);
    }
  }
  return learned;
}

void Layouts::lay_out_columns(Known& known, const Table& table) const {
  known.edited.clear();
  known.seen_labels.resize(table.columns.size());
  known.plain = {{}, table.key, placeholder_};
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    const ColumnFacts& facts = known.facts[i];
    const UserType* user_type = facts.user_type ? &*facts.user_type : nullptr;
    if (user_type != nullptr)
      known.seen_labels[i].insert(user_type->labels.begin(), user_type->labels.end());
    Conversion conversion = conversion_of(column, user_type, output_);
    if (column.masked) conversion.schema.parameters = {{"masked", "true"}};
    if (known.with_null_elements.contains(i)) conversion.schema.parts[0].optional = true;
    const auto declared = default_of(column, facts.is_enum() && column.type != Type::array,
                                     conversion, facts.default_expression);
    Field& added = known.plain.fields.emplace_back(field_of(column, conversion, facts.not_null));
    added.value = i;
    if (!declared) continue;
    added.filler = declared->bytes;
    added.conversion.schema.default_value = declared->datum;
  }
}

Field Layouts::field_of(const Column& column, Conversion conversion, bool required) const {
  const bool adjusts = output_.field_names == Naming::avro || output_.uses(Encoding::avro);
  conversion.schema =
      field(adjusts ? avro_name(column.name, false) : column.name, std::move(conversion.schema));
  conversion.schema.optional |= !required;
  Field made{column, std::move(conversion)};
  if (required) made.filler = made.conversion.zero;
  return made;
}

Layout& Layouts::edited(Known& known, Edits edits) {
  pattern_.clear();
  for (const Edit& edit : edits) pattern_.append(choose_type(known, edit));
  for (const Edit& edit : edits) {
    pattern_.append_number(edit.name.size());
    pattern_.append(':');
    pattern_.append(edit.name);
  }
  const std::string_view pattern = pattern_.view();
  if (const auto found = known.edited.find(pattern); found != known.edited.end())
    return found->second;
  if (known.edited.size() == max_edited_layouts) known.edited.clear();
  return known.edited.emplace(pattern, lay_out_edits(known.plain, edits, pattern)).first->second;
}

char Layouts::choose_type(Known& known, const Edit& edit) const {
  if (edit.action == Edit::Action::remove) return removes;
  if (edit.action == Edit::Action::set_null) {
    // A null has no type, and to an Avro reader a missing field is null.
    return !edit.column && output_.encoding == Encoding::avro ? removes : nulls;
  }
  if (edit.column && held_edit(edit, known.plain.fields[*edit.column])) return keeps_type;
  const Type type = type_of_value(edit);
  const bool was_real = known.real_fields.contains(edit.name);
  if (type == Type::real && has_schemas_ && !was_real && known.real_fields.size() < 1000)
    known.real_fields.emplace(edit.name);
  return static_cast<char>(type == Type::integer && was_real ? Type::real : type);
}

Layout Layouts::lay_out_edits(const Layout& plain, Edits edits, std::string_view choices) const {
  Layout layout{plain.fields, {}, placeholder_};
  for (size_t i = 0; i < edits.size(); ++i) {
    const Edit& edit = edits[i];
    const char choice = choices[i];
    if (!edit.column) layout.fields.emplace_back();
    Field& target = edit.column ? layout.fields[*edit.column] : layout.fields.back();
    const bool has_new_type = choice != keeps_type && choice != removes && choice != nulls;
    if (has_new_type || !edit.column) {
      const Column column{std::string(edit.name),
                          has_new_type ? static_cast<Type>(choice) : Type::text, ""};
      target = field_of(column, conversion_of(column, nullptr, output_),
                        edit.column && !target.conversion.schema.optional);
    }
    target.value = edit.column;
    target.edit = i;
  }
  std::erase_if(layout.fields,
                [&](const Field& each) { return each.edit && choices[*each.edit] == removes; });
  for (const size_t column : plain.key) {
    const auto found = std::ranges::find(layout.fields, std::optional(column), &Field::value);
    ensure(found != layout.fields.end(), "a script removes no part of a key");
    layout.key.push_back(static_cast<size_t>(found - layout.fields.begin()));
  }
  return layout;
}

}  // namespace pgsluice
