// PostgreSQL's streaming replication protocol, on a connection that has started it.
//
// Two threads keep the shipper a good guest while its pipeline is busy or stuck: one answers the
// server, and one hangs up when the server is shutting down and would otherwise wait for us.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>

#include "model/position.h"
#include "source/postgres/connection.h"

namespace pgsluice {

class ReplicationStream {
 public:
  explicit ReplicationStream(Connection& connection);

  // One write of the plugin, which lasts until the next call. Empty if none came in time.
  std::optional<std::string_view> read(Milliseconds wait);
  // What the last write said about the server's progress.
  void note_progress(std::optional<Lsn> progress, bool caught_up);

  // As in Source.
  void check();
  bool take_confirmation_request() { return std::exchange(request_untaken_, false); }
  void confirm(Lsn lsn, bool at_once);
  void finish();

 private:
  std::optional<std::string_view> next_message();
  [[noreturn]] void throw_end_of_stream();
  void on_keepalive(std::string_view message);
  void check_silence();
  void send_status();
  void answer_server();
  void watch_for_shutdown();

  Connection& connection_;
  const ConnectionParameters server_;
  const std::string walsender_pid_;
  Handle<char, PQfreemem> message_;
  Lsn progress_ = 0;
  bool caught_up_ = false;
  bool server_awaits_ = false;
  bool request_untaken_ = false;

  std::mutex mutex_;  // Guards the connection and the next two.
  Lsn reported_ = 0;
  std::optional<Error> failure_;

  std::atomic<Lsn> confirmed_ = 0;
  std::atomic<Instant> heard_at_;
  std::atomic<Instant> current_at_;  // When the server was last known not to be waiting for us.
  std::jthread answerer_;
  std::jthread watcher_;
};

}  // namespace pgsluice
