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
  // One write of the plugin, or a keepalive.
  struct Message {
    bool keepalive = false;
    Lsn lsn = 0;
    std::string_view data;
  };

  // `server` is for ordinary connections to the same server.
  ReplicationStream(Connection& connection, ConnectionParameters server);

  // It lasts until the next call. Empty if none came in time.
  std::optional<Message> read(Milliseconds wait);
  void note_caught_up(bool caught_up) { caught_up_ = caught_up; }

  // As in Source.
  void check();
  bool take_confirmation_request() { return std::exchange(request_untaken_, false); }
  void confirm(Lsn lsn, bool at_once);
  void finish();

 private:
  std::optional<std::string_view> next_message();
  [[noreturn]] void throw_end_of_stream();
  void on_reply_request();
  void check_silence();
  void send_status();
  void answer_server();
  void watch_for_shutdown();

  Connection& connection_;
  const ConnectionParameters server_;
  const std::string walsender_pid_;
  Handle<char, PQfreemem> message_;

  Lsn sent_ = 0;  // Where the server was when it last asked for a reply.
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
