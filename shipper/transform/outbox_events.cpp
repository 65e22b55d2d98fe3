#include "transform/outbox_events.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/text.h"
#include "model/headers.h"
#include "model/topic_name.h"
#include "transform/plain_text.h"

namespace pgsluice {

namespace {

enum Field : size_t { route_by, key, payload, first_header };

struct FieldColumns {
  std::vector<size_t> columns;
};

FieldColumns find_columns(const Table& table, const Names& names) {
  FieldColumns found;
  for (const std::string& name : names) {
    const auto column = std::find_if(table.columns.begin(), table.columns.end(),
                                     [&](const Column& each) { return each.name == name; });
    if (column == table.columns.end()) {
      throw Error(ErrorKind::configuration, fmt::format("the outbox table has no column {}", name),
                  "Name its columns in route_by, key, payload and headers under [outbox].");
    }
    found.columns.push_back(static_cast<size_t>(column - table.columns.begin()));
  }
  return found;
}

Error malformed_event(std::string_view problem) {
  return {ErrorKind::undeliverable, fmt::format("the outbox event {}", problem),
          "Correct the application, or the fields named under [outbox]."};
}

}  // namespace

OutboxEvents::OutboxEvents(const OutboxConfig& config)
    : config_(config), field_names_{config.route_by, config.key, config.payload} {
  for (const auto& [header, name] :
       config.headers.empty() ? Options{{"id", "id"}} : config.headers) {
    header_names_.push_back(header);
    field_names_.push_back(name);
  }
}

Verdict OutboxEvents::judge(const Change& change) {
  bytes_.clear();
  fields_.assign(field_names_.size(), std::nullopt);
  if (change.op == Op::message) {
    read_json(change.after->values[1].bytes);
  } else {
    read_row(change);
  }

  topic_ = config_.topic;
  if (const size_t place = topic_.find("{}"); place != std::string::npos) {
    const auto route = field(route_by);
    topic_.replace(place, 2, route.value_or(""));
    if (!route || !is_topic_name(topic_)) {
      throw malformed_event(
          fmt::format("has no {} that can be in a topic's name", config_.route_by));
    }
  }
  destination_.topic = topic_;
  headers_.clear();
  for (size_t i = 0; i < header_names_.size(); ++i)
    append_header(headers_, header_names_[i], field(first_header + i));
  return {{&destination_, 1}, {}, {true, field(key)}, {true, field(payload)}, headers_.view()};
}

std::optional<std::string_view> OutboxEvents::field(size_t index) const {
  const std::optional<Slice>& slice = fields_[index];
  return slice ? std::optional(bytes_.view(*slice)) : std::nullopt;
}

void OutboxEvents::read_row(const Change& change) {
  const Table& table = *change.table;
  const auto& columns =
      table.derived<FieldColumns>([&] { return find_columns(table, field_names_); }).columns;
  for (size_t i = 0; i < columns.size(); ++i) {
    const Value& value = change.after->values[columns[i]];
    if (value.state == Value::State::null) continue;
    fields_[i] =
        bytes_.slice([&] { append_plain_text(bytes_, table.columns[columns[i]], value.bytes); });
  }
}

// A string gives its text, and any other member its JSON with the digits untouched.
void OutboxEvents::read_json(std::string_view content) {
  using simdjson::ondemand::json_type;
  if (!is_json(content)) throw malformed_event("is not JSON");
  const simdjson::padded_string padded(content);
  simdjson::ondemand::parser parser;
  bool has_payload = false;
  try {
    simdjson::ondemand::document document = parser.iterate(padded);
    for (auto member : document.get_object()) {
      const std::string_view name = member.unescaped_key();
      if (std::find(field_names_.begin(), field_names_.end(), name) == field_names_.end()) continue;
      has_payload |= name == config_.payload;
      simdjson::ondemand::value value = member.value();
      const json_type type = value.type();
      if (type == json_type::null) continue;
      const std::string_view text = type == json_type::string
                                        ? value.get_string().value()
                                        : trim(simdjson::to_json_string(value).value());
      const Slice slice = bytes_.slice([&] { bytes_.append(text); });
      for (size_t i = 0; i < fields_.size(); ++i) {
        if (field_names_[i] == name) fields_[i] = slice;
      }
    }
  } catch (const simdjson::simdjson_error&) {
    throw malformed_event("is not a JSON object");
  }
  // A null value would delete the key from a compacted topic, so it must be meant.
  if (!has_payload) throw malformed_event("has no member " + config_.payload);
}

}  // namespace pgsluice
