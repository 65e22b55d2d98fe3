#include "cli/dry_run/dry_run.h"

#include "encode/make_encoder.h"

namespace pgsluice {
namespace {

// The changes come by another way, so all that it has is a name.
class NoSource final : public Source {
 public:
  explicit NoSource(const Config& config) : config_(config) {}

  Server identify() override {
    Server server;
    server.source.slot = config_.slot.name;
    server.database = config_.db.dbname.empty() ? "test" : config_.db.dbname;
    return server;
  }
  std::optional<Slot> slot() override { return Slot(); }
  void reserve_slot_name() override {}
  void create_slot() override {}
  void drop_slot() override {}
  void start() override {}
  const Batch* read(Milliseconds /*wait*/) override { return nullptr; }
  void check() override {}
  bool take_confirmation_request() override { return false; }
  void confirm(Lsn /*lsn*/, bool /*at_once*/) override {}
  void finish() override {}

 private:
  const Config& config_;
};

}  // namespace

DryRun::DryRun(const Config& config, Script* script, int32_t partitions, ShowRecord show)
    : config_(config),
      partitions_(partitions),
      show_(std::move(show)),
      session_({config, *this, clock_, counters_, board_}, Session::IfSlotIsActive::refuse) {
  if (script != nullptr)
    script->start(
        [this](std::string_view topic) { return session_.topics.open(topic).partitions; });
  session_.take();
  checkpointer_ = std::make_unique<Checkpointer>(session_, Mark::starting_at(1));
  courier_ = std::make_unique<Courier>(session_, *checkpointer_, script);
}

void DryRun::deliver(const Change& change) {
  courier_->set_time(WallTime(std::chrono::microseconds(change.commit->time_us)));
  courier_->deliver(change);
  session_.outbox.drain();
}

std::unique_ptr<Source> DryRun::source() { return std::make_unique<NoSource>(config_); }

std::unique_ptr<Encoder> DryRun::encoder(const Server& server, const Query& query) {
  return make_encoder(config_, server.database, query);
}

}  // namespace pgsluice
