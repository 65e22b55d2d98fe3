#include "checkpoint/entries.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/error.h"

namespace pgsluice {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t format_version = 1;
constexpr std::string_view table_prefix = "about:";
constexpr std::string_view head_name = "head";
constexpr std::string_view offsets_prefix = "offsets:";
constexpr std::array<std::string_view, 3> copy_states{"pending", "running", "done"};

Error damaged(std::string_view name, std::string_view cause) {
  return {ErrorKind::permanent,
          fmt::format(R"(the checkpoint's entry "{}" is damaged: {})", name, cause),
          "Something else wrote to the checkpoint. Delete the damaged copy, the Redis key or the "
          "topic; if there is no other, run pgsluice adopt."};
}

template <class T>
T parsed(const std::optional<T>& value) {
  if (!value) throw std::invalid_argument("a position or identifier is malformed");
  return *value;
}

Json json_of(const std::optional<Position>& position) {
  return position ? Json(format_position(*position)) : Json();
}

std::optional<Position> position_of(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return parsed(parse_position(json.get<std::string>()));
}

Json json_of(const CopyCursor& cursor) {
  Json key = Json::array();
  // A database with no encoding can have text that JSON cannot hold.
  for (const std::string& text : cursor.key)
    key.push_back(is_utf8(text) ? Json(text)
                                : Json(std::vector<uint8_t>(text.begin(), text.end())));
  return {{"partition_oid", cursor.partition_oid}, {"order", cursor.order}, {"key", key}};
}

CopyCursor cursor_of(const Json& json) {
  CopyCursor cursor{json.at("partition_oid"), json.at("order"), {}};
  for (const Json& text : json.at("key").get<Json::array_t>()) {
    if (text.is_string()) {
      cursor.key.push_back(text);
    } else {
      const std::vector<uint8_t> bytes = text;
      cursor.key.emplace_back(bytes.begin(), bytes.end());
    }
  }
  return cursor;
}

Json json_of(const Copy& copy) {
  return {{"state", copy_states.at(static_cast<size_t>(copy.state))},
          {"table_oid", copy.table_oid},
          {"keyed", copy.keyed},
          {"initial", copy.initial},
          {"where", copy.where},
          {"only", copy.only},
          {"attached", copy.attached},
          {"id", copy.id},
          {"rows", copy.rows},
          {"after", json_of(copy.after)},
          {"through", copy.through ? json_of(*copy.through) : Json()},
          {"until", format_lsn(copy.until)},
          {"covers", copy.covers ? Json(copy.covers->text()) : Json()}};
}

Copy copy_of(const Json& json) {
  const auto* state =
      std::find(copy_states.begin(), copy_states.end(), json.at("state").get<std::string>());
  if (state == copy_states.end()) throw std::invalid_argument("a copy's state is unknown");
  Copy copy;
  copy.state = static_cast<Copy::State>(state - copy_states.begin());
  copy.table_oid = json.at("table_oid");
  copy.keyed = json.at("keyed");
  copy.initial = json.at("initial");
  copy.where = json.at("where");
  json.at("only").get_to(copy.only);
  json.at("attached").get_to(copy.attached);
  copy.id = json.at("id");
  copy.rows = json.at("rows");
  copy.after = cursor_of(json.at("after"));
  if (!json.at("through").is_null()) copy.through = cursor_of(json.at("through"));
  copy.until = parsed(parse_lsn(json.at("until").get<std::string>()));
  try {
    if (!json.at("covers").is_null()) copy.covers.emplace(json.at("covers"));
  } catch (const Error&) {
    throw std::invalid_argument("a copy's snapshot is malformed");
  }
  return copy;
}

CheckpointHead head_of(const Json& json) {
  if (const int64_t version = json.at("version"); version > format_version) {
    throw Error(
        ErrorKind::permanent,
        fmt::format("the checkpoint has format {}, and this pgsluice reads formats up to {}",
                    version, format_version),
        "Run the newer pgsluice that wrote it.");
  }
  CheckpointHead head;
  head.source = {parsed(parse_number<uint64_t>(json.at("system_id").get<std::string>())),
                 json.at("slot")};
  head.timeline = json.at("timeline");
  head.from_standby = json.at("from_standby");
  head.epoch = json.at("epoch");
  if (const auto position = position_of(json.at("position"))) {
    const Json& witness = json.at("witness");
    head.mark = Mark{*position,
                     {parsed(parse_lsn(witness.at("lsn").get<std::string>())), witness.at("xid"),
                      witness.at("time_us")}};
  }
  head.read_back = json.at("read_back");
  head.transactional = json.at("transactional");
  head.diverged = json.at("diverged");
  head.stuck = position_of(json.at("stuck"));
  head.skip = position_of(json.at("skip"));
  if (json.contains("survey")) {
    head.newest_oid = json["survey"].at("newest_oid");
    head.table_filter = json["survey"].at("filter");
  }
  return head;
}

template <class Read>
auto read_entry(const std::string& name, const std::string& text, const Read& read) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception& error) {
    throw damaged(name, error.what());
  } catch (const std::invalid_argument& error) {
    throw damaged(name, error.what());
  }
}

}  // namespace

Entry table_entry(const TableName& table, const TableMemory& memory) {
  Json json = {{"topics", memory.topics},
               {"shape", memory.shape},
               {"shape_position", format_position(memory.shape_position)}};
  if (memory.copy) json["copy"] = json_of(*memory.copy);
  return {std::string(table_prefix) + Json::array({table.schema, table.name}).dump(), json.dump()};
}

Entry head_entry(const CheckpointHead& head) {
  Json json = {{"version", format_version},
               {"system_id", std::to_string(head.source.system_id)},
               {"slot", head.source.slot},
               {"timeline", head.timeline},
               {"from_standby", head.from_standby},
               {"epoch", head.epoch},
               {"position", nullptr},
               {"witness", nullptr},
               {"read_back", head.read_back},
               {"transactional", head.transactional},
               {"diverged", head.diverged},
               {"stuck", json_of(head.stuck)},
               {"skip", json_of(head.skip)}};
  if (head.mark) {
    const Commit& witness = head.mark->witness;
    json["position"] = format_position(head.mark->position);
    json["witness"] = {
        {"lsn", format_lsn(witness.lsn)}, {"xid", witness.xid}, {"time_us", witness.time_us}};
  }
  if (!head.table_filter.empty()) {
    json["survey"] = {{"newest_oid", head.newest_oid}, {"filter", head.table_filter}};
  }
  return {std::string(head_name), json.dump()};
}

Entry offsets_entry(const std::string& topic, const std::vector<int64_t>& read_from) {
  return {std::string(offsets_prefix) + topic, Json(read_from).dump()};
}

Entries encode(const Checkpoint& checkpoint) {
  Entries entries{head_entry(checkpoint.head)};
  for (const auto& [table, memory] : checkpoint.tables) entries.insert(table_entry(table, memory));
  for (const auto& [topic, from] : checkpoint.read_from) entries.insert(offsets_entry(topic, from));
  return entries;
}

std::optional<Checkpoint> decode(const Entries& entries) {
  const auto head = entries.find(std::string(head_name));
  if (head == entries.end()) return std::nullopt;
  Checkpoint checkpoint{read_entry(head->first, head->second, head_of), {}, {}};
  for (const auto& entry : entries) {
    const std::string& name = entry.first;
    if (name.starts_with(offsets_prefix)) {
      read_entry(name, entry.second, [&](const Json& json) {
        json.get_to(checkpoint.read_from[name.substr(offsets_prefix.size())]);
      });
    } else if (name.starts_with(table_prefix)) {
      read_entry(name, entry.second, [&](const Json& json) {
        const Json table = Json::parse(name.substr(table_prefix.size()));
        checkpoint.tables[{table.at(0), table.at(1)}] = {
            json.at("topics"), json.at("shape"), parsed(position_of(json.at("shape_position"))),
            json.contains("copy") ? std::optional(copy_of(json["copy"])) : std::nullopt};
      });
    }
  }
  return checkpoint;
}

void add_from_log(Entries& entries, Entry entry) {
  std::string& held = entries[entry.first];
  if (entry.first == head_name && !held.empty()) {
    // Thousands of heads await compaction, so they are compared without being parsed whole.
    const auto epoch_of = [](std::string_view head) {
      constexpr std::string_view label = R"("epoch":)";
      head.remove_prefix(std::min(head.find(label), head.size()));
      head.remove_prefix(std::min(label.size(), head.size()));
      return parse_number<uint64_t>(head.substr(0, head.find(',')));
    };
    const auto epoch = epoch_of(entry.second);
    if (epoch && epoch < epoch_of(held)) return;
  }
  held = std::move(entry.second);
}

bool supersedes(const CheckpointHead& a, const CheckpointHead& b) {
  const auto age = [](const CheckpointHead& head) {
    return std::pair(head.epoch, head.mark ? head.mark->position : Position());
  };
  return age(a) > age(b);
}

}  // namespace pgsluice
