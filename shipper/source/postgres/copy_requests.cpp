#include "source/postgres/copy_requests.h"

#include <fmt/core.h>

#include "base/log.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds answer_limit = 15s;
// A notification holds 8000 bytes.
constexpr size_t max_refusal_characters = 1000;

using Notification = Handle<PGnotify, PQfreemem>;

Notification next_notification(Connection& connection) {
  if (PQconsumeInput(connection.get()) == 0) throw connection.lost();
  return Notification(PQnotifies(connection.get()));
}

bool has_our_role(Connection& connection, const PGnotify& notification) {
  return !connection
              .query("SELECT FROM pg_stat_activity WHERE pid = $1 AND usename = session_user",
                     {std::to_string(notification.be_pid)})
              .empty();
}

}  // namespace

void send_copy_request(const Config& config, const std::string& table, const std::string& where) {
  Connection connection(parameters_of(config.db), config.db.timeout);
  const std::string& slot = config.slot.name;
  const Error nobody(ErrorKind::configuration,
                     fmt::format(R"(no running shipper on the slot "{}" has answered)", slot),
                     "It must be streaming from the primary, with the same database role.");
  if (connection
          .query("SELECT FROM pg_replication_slots WHERE slot_name = $1 AND active AND NOT "
                 "pg_is_in_recovery()",
                 {slot})
          .empty()) {
    throw Error(nobody);
  }
  connection.query(fmt::format("LISTEN pgsluice_answer_{}", PQbackendPID(connection.get())));
  connection.query(
      "SELECT pg_notify('pgsluice_copy', json_build_array($1::text, $2::text, $3::text)::text)",
      {slot, table, where});
  for (Milliseconds waited{}; waited < answer_limit; waited += 100ms) {
    while (const Notification answer = next_notification(connection)) {
      if (!has_our_role(connection, *answer)) continue;
      if (*answer->extra == '\0') return;
      throw Error(ErrorKind::configuration, fmt::format("cannot copy {}: {}", table, answer->extra),
                  "Name an included table as schema.table. --where takes a condition in SQL, for a "
                  "table with a key.");
    }
    connection.wait_for_input(100ms);
  }
  throw Error(nobody);
}

void listen_for_copy_requests(Connection& connection) {
  if (connection.query("SELECT pg_is_in_recovery()").at(0).at(0) == "f")
    connection.query("LISTEN pgsluice_copy");
}

std::optional<CopyRequest> receive_copy_request(Connection& connection, const std::string& slot) {
  while (const Notification request = next_notification(connection)) {
    if (!has_our_role(connection, *request)) continue;
    try {
      const auto rows =
          connection.query("SELECT $1::json ->> 1, $1::json ->> 2 WHERE $1::json ->> 0 = $2",
                           {request->extra, slot});
      if (!rows.empty())
        return CopyRequest{std::to_string(request->be_pid), rows[0].at(0), rows[0].at(1)};
    } catch (const ServerError& error) {
      if (!error.sqlstate().starts_with("22")) throw;
      log::debug("ignored a malformed copy request");
    }
  }
  return std::nullopt;
}

void answer_copy_request(Connection& connection, const CopyRequest& request,
                         const std::string& refusal) {
  connection.query("SELECT pg_notify('pgsluice_answer_' || $1, left($2, $3))",
                   {request.sender, refusal, std::to_string(max_refusal_characters)});
}

}  // namespace pgsluice
