#include "source/pgoutput/pgoutput_protocol.h"

#include <fmt/core.h>

#include <exception>
#include <thread>

#include "base/text.h"
#include "source/pgoutput/message_reader.h"
#include "source/pgoutput/publication.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr size_t batch_bytes = size_t{64} << 10U;
constexpr Milliseconds watch_interval = 1s;
// With very many tables, watching them takes at most this share of the time.
constexpr int watch_share = 100;

class PgoutputProtocol final : public Protocol {
 public:
  PgoutputProtocol(const Config& config, Reconnecting& sql)
      : config_(config),
        filter_(filter_of(sql.get(), config, false)),
        publication_(config, filter_, sql),
        reader_([this, &sql](const RelationMessage& message) {
          return describe_relation(sql.get(), filter_, message);
        }) {}

  std::string plugin() const override { return "pgoutput"; }
  const TableFilter& filter() const override { return filter_; }

  void prepare(bool slot_exists) override {
    check_pgoutput_options(config_.slot);
    publication_.prepare(slot_exists);
  }

  Options start_options() const override {
    // Messages come whether wanted or not, since they shift the positions of rows.
    return {{"proto_version", "1"},
            {"messages", "true"},
            {"publication_names", in_quotes(publication_.name(), '"')}};
  }

  const Batch* read(ReplicationStream& stream, Milliseconds wait) override {
    if (failure_) std::rethrow_exception(failure_);
    watch_publication();
    // The server sends each row by itself, and waking a reader for each doubles its work.
    if (behind_ && wait > 0ms) std::this_thread::sleep_for(1ms);
    auto message = stream.read(wait);
    if (!message) return nullptr;
    reader_.begin_batch();
    size_t bytes = 0;
    try {
      for (; message; message = stream.read(0ms)) {
        if (message->keepalive) {
          reader_.add_keepalive(message->lsn);
        } else {
          reader_.add(message->data, message->lsn);
        }
        bytes += message->data.size() + 1;
        if (bytes >= batch_bytes) break;
      }
    } catch (const ServerError&) {
      failure_ = std::current_exception();  // What came before it is delivered first.
    }
    const Batch& batch = reader_.end_batch();
    behind_ = !batch.caught_up && (behind_ || bytes >= batch_bytes / 16);
    return &batch;
  }

  bool streams_new_tables() const override { return false; }
  void carry(std::vector<CapturedTable>& tables) override { publication_.carry(tables); }

 private:
  void watch_publication() {
    const Instant began = std::chrono::steady_clock::now();
    if (began < watch_at_) return;
    try {
      publication_.watch_identities();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::transient) throw;
    }
    const Instant now = std::chrono::steady_clock::now();
    watch_at_ = now + std::max<Instant::duration>(watch_interval, (now - began) * watch_share);
  }

  const Config& config_;
  TableFilter filter_;
  Publication publication_;
  MessageReader reader_;
  Instant watch_at_;
  bool behind_ = true;
  std::exception_ptr failure_;
};

}  // namespace

void check_pgoutput_options(const SlotConfig& slot) {
  for (const auto& [name, value] : slot.options) {
    if (name == "hash-columns") continue;
    throw Error(ErrorKind::configuration, fmt::format("pgoutput has no slot option {}", name),
                "Remove it from [slot.options], or install the pgsluice plugin.");
  }
}

std::unique_ptr<Protocol> make_pgoutput_protocol(const Config& config, Reconnecting& sql) {
  return std::make_unique<PgoutputProtocol>(config, sql);
}

}  // namespace pgsluice
