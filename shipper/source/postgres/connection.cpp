#include "source/postgres/connection.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "base/text.h"
#include "base/tls_refusal.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;
using PgHandle = Handle<PGconn, PQfinish>;

// Neither the text of values nor the life of a copy may depend on the role's or server's settings.
// No query is worth a compiler's time, or workers that the application may need.
constexpr const char* session_settings =
    "SET DateStyle = ISO; SET IntervalStyle = iso_8601; SET TimeZone = UTC; "
    "SET extra_float_digits = 3; SET bytea_output = hex; SET search_path = pg_catalog; "
    "SET quote_all_identifiers = off; SET statement_timeout = 0; SET lock_timeout = 0; "
    "SET idle_in_transaction_session_timeout = 0; SET idle_session_timeout = 0; SET jit = off; "
    "SET max_parallel_workers_per_gather = 0; "
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'transaction_timeout'";

std::vector<const char*> pointers_to(const Connection::Row& arguments) {
  return arguments | std::views::transform([](const std::string& each) { return each.c_str(); }) |
         std::ranges::to<std::vector>();
}

// Calls one of the libpq functions that take keywords and values.
template <class Function>
auto with_parameters(Function* function, const ConnectionParameters& parameters) {
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : parameters) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
  return function(keywords.data(), values.data(), 0);
}

template <class Escape>
std::string escaped(Escape* escape, PGconn* connection, std::string_view text) {
  const Handle<char, PQfreemem> result(escape(connection, text.data(), text.size()));
  if (!result)
    throw Error(ErrorKind::configuration, "a name or pattern is not valid UTF-8",
                "Save the configuration as UTF-8.");
  return result.get();
}

bool wait_for(int socket, short events, Milliseconds limit) {
  pollfd wanted{socket, events, 0};
  return poll(&wanted, 1, static_cast<int>(limit.count())) > 0;
}

// Only a connection made step by step can be told to report SQLSTATEs, which unlike the message
// are the same in every language.
bool is_login_refused(const ConnectionParameters& parameters) {
  const PgHandle probe(with_parameters(PQconnectStartParams, parameters));
  PQsetErrorVerbosity(probe.get(), PQERRORS_SQLSTATE);
  auto state =
      PQstatus(probe.get()) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
  while (state == PGRES_POLLING_READING || state == PGRES_POLLING_WRITING) {
    const short events = state == PGRES_POLLING_READING ? POLLIN : POLLOUT;
    if (!wait_for(PQsocket(probe.get()), events, 2s)) return false;
    state = PQconnectPoll(probe.get());
  }
  const std::string_view message = PQerrorMessage(probe.get());
  const std::array refusals{" 28P01\n", " 28000\n", " 3D000\n", " 42501\n"};
  return PQconnectionNeedsPassword(probe.get()) != 0 ||
         std::any_of(refusals.begin(), refusals.end(),
                     [&](const char* code) { return message.contains(code); });
}

bool is_tls_refused(std::string_view reason) {
  const std::array phrases{"does not match host name", "certificate file", "private key file",
                           "server does not support SSL"};
  return is_certificate_refusal(reason) ||
         std::any_of(phrases.begin(), phrases.end(),
                     [&](const char* phrase) { return reason.contains(phrase); });
}

Error connection_failure(const PGconn& connection, const ConnectionParameters& parameters) {
  const std::string_view reason = trim(PQerrorMessage(&connection));
  const std::string message = fmt::format("cannot connect to PostgreSQL: {}", reason);
  if (is_tls_refused(reason)) {
    return {ErrorKind::configuration, message,
            "The server's certificate must be signed by db.sslrootcert and name db.host. If the "
            "server asks for ours, check db.sslcert and db.sslkey."};
  }
  if (is_login_refused(parameters)) {
    return {ErrorKind::configuration, message,
            "Check db.user, db.password and db.dbname, the server's pg_hba.conf, and that the role "
            "has LOGIN and REPLICATION."};
  }
  if (reason.starts_with("invalid ") || reason.starts_with("could not match ")) {
    return {ErrorKind::configuration, message, "Correct it under [db]."};
  }
  return {ErrorKind::transient, message,
          !reason.contains("hot standby mode")
              ? ""
              : R"(To read from a standby, set db.target_session_attrs = "standby".)"};
}

std::string_view field(const PGresult& result, int code) {
  const char* text = PQresultErrorField(&result, code);
  return text != nullptr ? text : "";
}

ErrorKind kind_of(std::string_view sqlstate) {
  // No code (from libpq itself), connection, conflict, resources, operator, a slot or a lock in
  // use.
  for (const char* transient : {"08", "40", "53", "57", "55006", "55P03"}) {
    if (sqlstate.empty() || sqlstate.starts_with(transient)) return ErrorKind::transient;
  }
  return ErrorKind::permanent;
}

std::string message_of(const PGresult& result) {
  const std::string_view primary = field(result, PG_DIAG_MESSAGE_PRIMARY);
  const std::string_view detail = field(result, PG_DIAG_MESSAGE_DETAIL);
  return fmt::format("PostgreSQL: {}{}{}",
                     primary.empty() ? trim(PQresultErrorMessage(&result)) : primary,
                     detail.empty() ? "" : ": ", detail);
}

}  // namespace

ConnectionParameters parameters_of(const DbConfig& config) {
  ConnectionParameters parameters{{"fallback_application_name", "pgsluice"},
                                  {"target_session_attrs", "primary"},
                                  {"connect_timeout", "5"}};
  // libpq's default would check nothing against it, and fall back to plain text.
  if (!config.sslrootcert.empty()) parameters.emplace_back("sslmode", "verify-full");
  const Handle<PQconninfoOption, PQconninfoFree> url(PQconninfoParse(config.url.c_str(), nullptr));
  if (!url) {
    // libpq's own message would quote the URL, password included.
    throw Error(ErrorKind::configuration, "db.url is not a valid libpq URL or connection string",
                "Write postgresql://user:password@host:5432/dbname, with special characters "
                "percent-encoded.");
  }
  for (const PQconninfoOption* option = url.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) parameters.emplace_back(option->keyword, option->val);
  }
  // libpq ignores those that are empty.
  parameters.insert(parameters.end(), {{"host", fmt::to_string(fmt::join(config.host, ","))},
                                       {"port", fmt::to_string(fmt::join(config.port, ","))},
                                       {"user", config.user},
                                       {"password", config.password},
                                       {"dbname", config.dbname},
                                       {"sslmode", config.sslmode},
                                       {"sslrootcert", config.sslrootcert},
                                       {"sslcert", config.sslcert},
                                       {"sslkey", config.sslkey},
                                       {"target_session_attrs", config.target_session_attrs},
                                       {"client_encoding", "UTF8"},
                                       {"replication", "false"}});
  return parameters;
}

bool is_refusing_connections(const ConnectionParameters& parameters) {
  return with_parameters(PQpingParams, parameters) == PQPING_REJECT;
}

ServerError::ServerError(const PGresult& result)
    : Error(kind_of(field(result, PG_DIAG_SQLSTATE)), message_of(result),
            field(result, PG_DIAG_MESSAGE_HINT)),
      left_connection_(field(result, PG_DIAG_SEVERITY_NONLOCALIZED) == "ERROR") {
  field(result, PG_DIAG_SQLSTATE).copy(sqlstate_.data(), sqlstate_.size());
}

Connection::Connection(const ConnectionParameters& parameters, Milliseconds timeout)
    : parameters_(parameters),
      timeout_(timeout),
      connection_(with_parameters(PQconnectdbParams, parameters)) {
  if (PQstatus(get()) != CONNECTION_OK) throw connection_failure(*get(), parameters);
  socket_ = PQsocket(get());
  PQsetNoticeReceiver(
      get(),
      [](void*, const PGresult* notice) {
        const bool warning = field(*notice, PG_DIAG_SEVERITY_NONLOCALIZED) == "WARNING";
        log::write(warning ? log::Level::warning : log::Level::debug, message_of(*notice));
      },
      nullptr);
  query(session_settings);
  // The server would refuse to send bytes that are not UTF-8, and the slot could not get past them.
  if (sends_raw_text()) query("SET client_encoding = SQL_ASCII");
}

ConnectionParameters Connection::same_server() const {
  ConnectionParameters parameters = parameters_;
  parameters.insert(parameters.end(), {{"host", PQhost(get())},
                                       {"hostaddr", PQhostaddr(get())},
                                       {"port", PQport(get())},
                                       {"target_session_attrs", "any"}});
  return parameters;
}

bool Connection::sends_raw_text() const {
  return std::string_view(PQparameterStatus(get(), "server_encoding")) == "SQL_ASCII";
}

std::string Connection::literal(std::string_view text) const {
  return escaped(PQescapeLiteral, get(), text);
}

std::string Connection::identifier(std::string_view name) const {
  return escaped(PQescapeIdentifier, get(), name);
}

std::vector<Connection::Row> Connection::query(const std::string& sql, const Row& arguments) {
  send(sql, arguments, false);
  return receive(true);
}

std::vector<Connection::Row> Connection::query_without_time_limit(const std::string& sql,
                                                                  const Row& arguments) {
  send(sql, arguments, false);
  return receive(false);
}

std::vector<Connection::Row> Connection::query_keeping_plan(const std::string& sql,
                                                            const Row& arguments) {
  constexpr size_t max_plans = 64;
  if (plans_.size() > max_plans) {
    plans_.clear();
    query("DEALLOCATE ALL");
  }
  const auto [plan, is_new] = plans_.try_emplace(sql);
  if (is_new) return query(sql, arguments);
  if (plan->second.empty()) {
    const std::string name = fmt::format("plan{}", ++plans_made_);
    if (PQsendPrepare(get(), name.c_str(), sql.c_str(), 0, nullptr) == 0) throw lost();
    receive(true);
    plan->second = name;
  }
  const std::vector<const char*> values = pointers_to(arguments);
  if (PQsendQueryPrepared(get(), plan->second.c_str(), static_cast<int>(values.size()),
                          values.data(), nullptr, nullptr, 0) == 0) {
    throw lost();
  }
  return receive(true);
}

std::vector<Connection::Row> Connection::query_binary(const std::string& sql) {
  send(sql, {}, true);
  return receive(true);
}

void Connection::start_copy(const std::string& sql) {
  // Sent in this way, the text can hold only one statement.
  query_binary(sql);
}

std::optional<std::string_view> Connection::next_copy_data() {
  char* bytes = nullptr;
  int size = 0;
  while ((size = PQgetCopyData(get(), &bytes, 1)) == 0) await_input(true);
  copy_data_.reset(bytes);
  if (size > 0) return std::string_view(bytes, static_cast<size_t>(size));
  receive(true);
  if (size != -1) throw lost();
  return std::nullopt;
}

void Connection::send(const std::string& sql, const Row& arguments, bool binary) {
  const std::vector<const char*> values = pointers_to(arguments);
  const int sent =
      values.empty() && !binary
          ? PQsendQuery(get(), sql.c_str())
          : PQsendQueryParams(get(), sql.c_str(), static_cast<int>(values.size()), nullptr,
                              values.data(), nullptr, nullptr, static_cast<int>(binary));
  if (sent == 0) throw lost();
}

std::vector<Connection::Row> Connection::receive(bool limited) {
  std::vector<Row> rows;
  std::optional<ServerError> error;
  for (;;) {
    while (PQisBusy(get()) != 0) await_input(limited);
    const Result result(PQgetResult(get()));
    const ExecStatusType status = PQresultStatus(result.get());
    if (!result || status == PGRES_COPY_BOTH || status == PGRES_COPY_OUT) break;
    if (status == PGRES_FATAL_ERROR) error.emplace(*result);
    if (error && !error->left_connection()) break;
    for (int i = 0; i < PQntuples(result.get()); ++i) {
      Row& row = rows.emplace_back();
      for (int j = 0; j < PQnfields(result.get()); ++j) {
        row.emplace_back(PQgetvalue(result.get(), i, j), PQgetlength(result.get(), i, j));
      }
    }
  }
  if (error) throw ServerError(*error);
  return rows;
}

void Connection::await_input(bool limited) {
  for (Milliseconds silent{};; silent += 100ms) {
    if (cancelled_ != nullptr && *cancelled_)
      throw Error(ErrorKind::transient, "the read was cancelled");
    if (wait_for_input(100ms)) break;
    if (limited && cancelled_ == nullptr && silent >= timeout_) {
      throw Error(ErrorKind::transient,
                  fmt::format("PostgreSQL has not answered for {} ms", timeout_.count()));
    }
  }
  if (PQconsumeInput(get()) == 0) throw lost();
}

bool Connection::wait_for_input(Milliseconds limit) const {
  return wait_for(socket_, POLLIN, limit);
}

Error Connection::lost() const {
  return {ErrorKind::transient,
          fmt::format("lost the connection to PostgreSQL: {}", trim(PQerrorMessage(get())))};
}

}  // namespace pgsluice
