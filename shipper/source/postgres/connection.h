// One libpq connection, with errors sorted into their kinds and a limit on every wait.
#pragma once

#include <libpq-fe.h>

#include <array>
#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/handle.h"
#include "config/config.h"

namespace pgsluice {

// libpq's keywords and values. A later one overrides an earlier one.
using ConnectionParameters = std::vector<std::pair<std::string, std::string>>;

ConnectionParameters parameters_of(const DbConfig& config);
// Whether the server is running but refuses connections, as it does while it shuts down.
bool is_refusing_connections(const ConnectionParameters& parameters);

// An ERROR or FATAL that the server sent.
class ServerError : public Error {
 public:
  explicit ServerError(const PGresult& result);

  std::string_view sqlstate() const { return {sqlstate_.data(), sqlstate_.size()}; }
  // It ended the command but not the connection.
  bool left_connection() const { return left_connection_; }

 private:
  std::array<char, 5> sqlstate_{};
  bool left_connection_;
};

class Connection {
 public:
  using Result = Handle<PGresult, PQclear>;
  using Row = std::vector<std::string>;  // NULL is empty.

  Connection(const ConnectionParameters& parameters, Milliseconds timeout);

  PGconn* get() const { return connection_.get(); }
  // For another connection to the same server, when the parameters name several.
  ConnectionParameters same_server() const;
  Milliseconds timeout() const { return timeout_; }

  bool is_idle() const { return PQtransactionStatus(get()) == PQTRANS_IDLE; }
  // The database has no known encoding, so its text comes as it is stored.
  bool sends_raw_text() const;
  // From now on, waits have no time limit, and end in an error once `cancelled` is set.
  void wait_until(const std::atomic<bool>& cancelled) { cancelled_ = &cancelled; }

  std::string literal(std::string_view text) const;
  std::string identifier(std::string_view name) const;

  // A replication connection takes no arguments.
  std::vector<Row> query(const std::string& sql, const Row& arguments = {});
  std::vector<Row> query_without_time_limit(const std::string& sql, const Row& arguments);
  // For one statement that takes longer to plan than to run. It is prepared when it comes again.
  std::vector<Row> query_keeping_plan(const std::string& sql, const Row& arguments = {});
  std::vector<Row> query_binary(const std::string& sql);

  void start_copy(const std::string& sql);
  // Lasts until the next call. Empty at the end.
  std::optional<std::string_view> next_copy_data();

  // False if nothing arrived in time.
  bool wait_for_input(Milliseconds limit) const;
  Error lost() const;

 private:
  void send(const std::string& sql, const Row& arguments, bool binary);
  std::vector<Row> receive(bool limited);
  void await_input(bool limited);

  ConnectionParameters parameters_;
  Milliseconds timeout_;
  Handle<PGconn, PQfinish> connection_;
  int socket_ = -1;
  const std::atomic<bool>* cancelled_ = nullptr;
  Handle<char, PQfreemem> copy_data_;
  std::map<std::string, std::string> plans_;  // By text: the name, once it is prepared.
  uint64_t plans_made_ = 0;
};

}  // namespace pgsluice
