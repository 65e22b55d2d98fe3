#include "source/postgres/replication_stream.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <condition_variable>

#include "base/bytes.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr size_t data_header_bytes = 25;
constexpr size_t keepalive_bytes = 18;
constexpr std::chrono::sys_days postgres_epoch = std::chrono::year(2000) / 1 / 1;

Instant now() { return std::chrono::steady_clock::now(); }

template <class Work>
std::jthread repeat(Milliseconds interval, Work work) {
  return std::jthread([=](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!never.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) work();
  });
}

}  // namespace

ReplicationStream::ReplicationStream(Connection& connection)
    : connection_(connection),
      server_(connection.same_server()),
      walsender_pid_(std::to_string(PQbackendPID(connection.get()))),
      heard_at_(now()),
      current_at_(now()) {
  PQsetnonblocking(connection.get(), 1);
  answerer_ = repeat(400ms, [this] { answer_server(); });
  watcher_ = repeat(1s, [this] { watch_for_shutdown(); });
}

std::optional<std::string_view> ReplicationStream::read(Milliseconds wait) {
  if (caught_up_ && !(server_awaits_ && confirmed_ < progress_)) current_at_ = now();
  auto message = next_message();
  if (!message && wait > 0ms && connection_.wait_for_input(wait)) message = next_message();
  for (; message; message = next_message()) {
    heard_at_ = now();
    if (message->starts_with('w') && message->size() >= data_header_bytes) {
      return message->substr(data_header_bytes);
    }
    on_keepalive(*message);
    // A server that is shutting down asks again as fast as it is answered.
    if (request_untaken_) break;
  }
  check_silence();
  return std::nullopt;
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

// Its LSN is of no use: it can be past rows that the plugin still holds.
void ReplicationStream::on_keepalive(std::string_view message) {
  ensure(message.starts_with('k') && message.size() >= keepalive_bytes,
         "the server sends data and keepalives");
  if (message[keepalive_bytes - 1] == 0) return;
  server_awaits_ = request_untaken_ = confirmed_ < progress_;
  // Until there is more to confirm, the thread's answers do, and the server does not spin.
  if (server_awaits_) return;
  const std::lock_guard lock(mutex_);
  send_status();
}

void ReplicationStream::note_progress(std::optional<Lsn> progress, bool caught_up) {
  progress_ = std::max(progress_, progress.value_or(0));
  caught_up_ = caught_up;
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
  if (confirmed_ >= progress_) server_awaits_ = false;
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
