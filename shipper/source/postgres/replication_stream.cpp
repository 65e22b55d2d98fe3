#include "source/postgres/replication_stream.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include "base/byte_reader.h"
#include "base/repeat.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::sys_days postgres_epoch = std::chrono::year(2000) / 1 / 1;

Instant now() { return std::chrono::steady_clock::now(); }

}  // namespace

ReplicationStream::ReplicationStream(Connection& connection, ConnectionParameters server)
    : connection_(connection),
      server_(std::move(server)),
      walsender_pid_(std::to_string(PQbackendPID(connection.get()))),
      heard_at_(now()),
      current_at_(now()) {
  PQsetnonblocking(connection.get(), 1);
  answerer_ = repeat(400ms, [this] { answer_server(); });
  watcher_ = repeat(1s, [this] { watch_for_shutdown(); });
}

std::optional<ReplicationStream::Message> ReplicationStream::read(Milliseconds wait) {
  if (caught_up_ && !server_awaits_) current_at_ = now();
  auto bytes = next_message();
  if (!bytes && wait > 0ms && connection_.wait_for_input(wait)) bytes = next_message();
  if (!bytes) {
    check_silence();
    return std::nullopt;
  }
  heard_at_ = now();
  ByteReader reader(*bytes);
  Message message{reader.number<char>() == 'k', reader.number<Lsn>(), {}};
  reader.bytes(message.keepalive ? sizeof(int64_t) : sizeof(Lsn) + sizeof(int64_t));
  if (!message.keepalive) {
    message.data = reader.rest();
  } else if (reader.number<char>() != 0) {
    sent_ = message.lsn;
    on_reply_request();
  }
  return message;
}

std::optional<std::string_view> ReplicationStream::next_message() {
  const std::lock_guard lock(mutex_);
  if (failure_) throw Error(*failure_);
  PGconn* connection = connection_.get();
  char* bytes = nullptr;
  int size = PQgetCopyData(connection, &bytes, 1);
  if (size == 0) {
    if (PQconsumeInput(connection) == 0) throw connection_.lost();
    size = PQgetCopyData(connection, &bytes, 1);
  }
  message_.reset(bytes);
  if (size == 0) return std::nullopt;
  if (size < 0) throw_end_of_stream();
  return std::string_view(bytes, static_cast<size_t>(size));
}

void ReplicationStream::throw_end_of_stream() {
  if (PQisBusy(connection_.get()) == 0) {
    const Connection::Result result(PQgetResult(connection_.get()));
    if (result && PQresultStatus(result.get()) == PGRES_FATAL_ERROR) throw ServerError(*result);
  }
  throw Error(ErrorKind::transient, "PostgreSQL has ended the stream, as it does when it stops");
}

void ReplicationStream::on_reply_request() {
  server_awaits_ = request_untaken_ = confirmed_ < sent_;
  // Until there is more to confirm, the thread's answers do, and the server does not spin.
  if (server_awaits_) return;
  const std::lock_guard lock(mutex_);
  send_status();
}

void ReplicationStream::check_silence() {
  if (now() - heard_at_.load() < connection_.timeout()) return;
  // A walsender answers nothing while it replays, say, a table rewrite. A new one would only
  // start over.
  const auto working = Connection(server_, connection_.timeout())
                           .query(
                               "SELECT 1 FROM pg_stat_activity WHERE pid = $1 AND state IS NOT "
                               "NULL AND wait_event_type IS DISTINCT FROM 'Client'",
                               {walsender_pid_});
  if (working.empty()) {
    throw Error(ErrorKind::transient, fmt::format("PostgreSQL has sent nothing for {} ms",
                                                  connection_.timeout().count()));
  }
  heard_at_ = now();
}

void ReplicationStream::check() {
  const std::lock_guard lock(mutex_);
  if (failure_) throw Error(*failure_);
}

void ReplicationStream::confirm(Lsn lsn, bool at_once) {
  if (lsn > confirmed_) confirmed_ = lsn;
  if (confirmed_ >= sent_) server_awaits_ = false;
  if (!at_once) return;
  const std::lock_guard lock(mutex_);
  if (reported_ != confirmed_) send_status();
}

void ReplicationStream::send_status() {
  if (failure_) return;
  reported_ = confirmed_;
  Buffer status;
  status.append('r');
  // Written, flushed and applied. With no flushed position, the server takes the written one.
  for (int i = 0; i < 3; ++i) append_big_endian(status, reported_);
  append_big_endian(status, (std::chrono::system_clock::now() - postgres_epoch) / 1us);
  const bool wants_reply = now() - heard_at_.load() > connection_.timeout() / 3;
  status.append(static_cast<char>(wants_reply));
  PGconn* connection = connection_.get();
  if (PQputCopyData(connection, status.view().data(), static_cast<int>(status.size())) < 0 ||
      PQflush(connection) < 0 || PQstatus(connection) == CONNECTION_BAD) {
    failure_ = connection_.lost();
  }
}

void ReplicationStream::answer_server() {
  const std::lock_guard lock(mutex_);
  send_status();
}

void ReplicationStream::watch_for_shutdown() {
  if (now() - current_at_.load() < 1s || !is_refusing_connections(server_)) return;
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  failure_ = Error(ErrorKind::transient,
                   "PostgreSQL is shutting down; disconnected, so that it need not wait for us");
  shutdown(PQsocket(connection_.get()), SHUT_RDWR);
}

void ReplicationStream::finish() {
  answerer_ = {};
  watcher_ = {};
  send_status();
  PGconn* connection = connection_.get();
  if (failure_ || PQputCopyEnd(connection, nullptr) < 0 || PQflush(connection) < 0) return;
  // Closing with input unread resets the connection, and the server could miss the confirmation.
  for (const Instant deadline = now() + 1s; now() < deadline;) {
    char* bytes = nullptr;
    const int size = PQgetCopyData(connection, &bytes, 1);
    message_.reset(bytes);
    if (size < 0 && PQisBusy(connection) == 0) return;
    if (size <= 0 && connection_.wait_for_input(50ms) && PQconsumeInput(connection) == 0) return;
  }
}

}  // namespace pgsluice
