#include "ops/status_page.h"

#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace pgsluice {
namespace {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json snapshot_of(const Status& status) {
  Json snapshot{{"unfinished_tables", status.unfinished_copies}, {"current", nullptr}};
  if (status.copy) {
    snapshot["current"] = {{"table", status.copy->table},
                           {"rows", status.copy->rows},
                           {"estimated_rows", status.copy->estimated_rows}};
  }
  return snapshot;
}

Json last_error_of(const Status& status) {
  if (status.last_error.empty()) return nullptr;
  Json error{{"message", status.last_error}, {"time", nullptr}};
  if (status.last_error_at != WallTime()) {
    error["time"] = fmt::format(
        "{:%FT%TZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(status.last_error_at)));
  }
  return error;
}

std::string size_text(const Json& bytes) {
  if (bytes.is_null()) return "unknown";
  constexpr std::array units{"bytes", "kB", "MB", "GB", "TB"};
  auto size = bytes.get<double>();
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return fmt::format("{:.{}f} {}", size, unit == 0 ? 0 : 1, units.at(unit));
}

std::string text_of(const Json& text) { return text.is_null() ? "" : text.get<std::string>(); }

std::string lag_text(const Json& page) {
  const Json& seconds = page.at("lag_seconds");
  if (seconds.is_null()) return size_text(page.at("lag_bytes"));
  return fmt::format("{}, {}{:.1f} s", size_text(page.at("lag_bytes")),
                     page.at("state") == "streaming" ? "" : "up to ", seconds.get<double>());
}

std::string wal_text(const Json& page) {
  const Json& retained = page.at("retained_wal_bytes");
  const Json& headroom = page.at("wal_headroom_bytes");
  if (retained.is_null()) return size_text(retained);
  return fmt::format("{}; {}", size_text(retained),
                     headroom.is_null() ? "max_slot_wal_keep_size sets no limit"
                                        : size_text(headroom) + " more and the slot is lost");
}

std::string snapshot_text(const Json& snapshot) {
  const auto tables = snapshot.at("unfinished_tables").get<uint64_t>();
  if (tables == 0) return "nothing left to copy";
  std::string text = fmt::format("{} table(s) left", tables);
  const Json& current = snapshot.at("current");
  if (current.is_null()) return text;
  text +=
      fmt::format("; {} is at {} rows", text_of(current.at("table")), current.at("rows").dump());
  const Json& estimate = current.at("estimated_rows");
  return estimate == 0 ? text : text + " of about " + estimate.dump();
}

std::string error_text(const Json& error) {
  if (error.is_null()) return "none known";
  return std::string(trim(text_of(error.at("time")) + ' ' + text_of(error.at("message"))));
}

}  // namespace

std::string status_json(const Report& report, const std::string& slot) {
  const Status& status = report.status;
  const std::optional<SlotUsage>& usage = report.slot;
  Json counters;
  for (const NamedCounter& counter : named_counters) {
    if (report.from_shipper())
      counters[std::string(counter.name)] = status.counters.*counter.member;
  }
  const Json page{
      {"slot", slot},
      {"state", report.state_name()},
      {"reason", report.reason.empty() ? Json() : Json(report.reason)},
      {"healthy", report.state == State::elsewhere ? Json() : Json(report.healthy())},
      {"idle", status.idle},
      {"position",
       status.delivered == Position() ? Json() : Json(format_position(status.delivered))},
      {"lag_seconds", or_null(report.lag_s)},
      {"lag_bytes", usage ? Json(usage->lag_bytes) : Json()},
      {"retained_wal_bytes", usage ? Json(usage->retained_bytes) : Json()},
      {"wal_headroom_bytes", usage ? or_null(usage->headroom_bytes) : Json()},
      {"snapshot", status.delivered == Position() ? Json() : snapshot_of(status)},
      {"last_error", last_error_of(status)},
      {"counters", counters}};
  return page.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string status_text(std::string_view json) {
  const Json page = Json::parse(json);
  std::string text;
  const auto line = [&](std::string_view name, std::string_view value) {
    text += fmt::format("{:<14}{}\n", name, on_one_line(value));
  };
  const std::string reason = page.at("idle") == true ? "idle" : text_of(page.at("reason"));
  line("slot", text_of(page.at("slot")));
  line("state", text_of(page.at("state")) + (reason.empty() ? "" : ": " + reason));
  if (!page.at("position").is_null()) line("delivered to", text_of(page.at("position")));
  line("lag", lag_text(page));
  line("retained WAL", wal_text(page));
  if (!page.at("snapshot").is_null()) line("snapshot", snapshot_text(page.at("snapshot")));
  line("last error", error_text(page.at("last_error")));
  return text;
}

}  // namespace pgsluice
