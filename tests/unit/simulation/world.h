// One seed: its servers, its settings, and the shipper's runs until the slot has released all.
#pragma once

#include "encode/make_encoder.h"
#include "pipeline/run.h"
#include "simulation/fake_cluster.h"
#include "simulation/fake_postgres.h"
#include "simulation/fake_redis.h"
#include "simulation/fake_sink.h"

namespace pgsluice::test {

// How much of the hard cases a number of seeds reached.
struct Tally {
  uint64_t records = 0;
  uint64_t crashes = 0;
  uint64_t clean_stops = 0;
  uint64_t mode_changes = 0;
  uint64_t found_by_read_back = 0;
  uint64_t sent_again_by_server = 0;
};

class World final : private Connector {
 public:
  World(uint64_t seed, bool tracing, Tally& tally) : fate_(seed, tracing), tally_(tally) {
    fate_.background = [this] { work(); };
  }

  // The first breach of the guarantee, or nothing.
  std::string run() {
    try {
      while (!postgres_.has_released_all()) run_process();
      fate_.pass(2min);
      audit_.on_end();
      fate_.pass(0ms);
    } catch (const Violation& violation) {
      return violation.what;
    } catch (const Error& error) {
      return fmt::format("gave up: {}", error.what());
    }
    tally_.records += audit_.records();
    return {};
  }

 private:
  static Config draw_config(Dice& dice) {
    Config config;
    config.syncstatus = dice.one_in(3);
    config.shutdown_timeout = dice.pick({0ms, 200ms, 10'000ms});
    config.slot.name = simulated_source().slot;
    config.kafka.topic_prefix = "sim";
    config.kafka.max_created_topics = 100;
    // With no room at all, changes pass one at a time.
    config.kafka.window_mb = dice.pick({0, 1, 1, 1});
    config.redis.enabled = !dice.one_in(3);
    if (dice.one_in(4)) config.output.schema_topic = "shapes";
    if (dice.one_in(4)) config.dead_letter.topic = "dead";
    config.events.transactions = dice.one_in(4);
    return config;
  }

  void run_process() {
    if (fate_.dice.one_in(mode_change_odds_)) {
      // Transactions cannot fence an idempotent producer, so its last writes must have landed.
      fate_.pass(late_write_time);
      config_.redis.enabled = !config_.redis.enabled;
      ++tally_.mode_changes;
    }
    fate_.trace("start with {}", config_.redis.enabled ? "Redis" : "transactions");
    stop_.requested = false;
    Counters counters;
    StatusBoard board;
    FakeScript script(fate_, script_changes_ ? fate_.dice.below(3) : 0);
    try {
      run_pipeline({config_, *this, fate_, counters, board}, scripted_ ? &script : nullptr, stop_);
      ++tally_.clean_stops;
    } catch (const Crash&) {
      ++tally_.crashes;
    }
    tally_.found_by_read_back += counters.records_found_in_kafka;
    tally_.sent_again_by_server += counters.changes_before_checkpoint;
    fate_.pass(fate_.dice.pick({0ms, 0ms, 100ms, 5000ms}));
  }

  void work() {
    postgres_.work();
    kafka_.work();
    redis_.work();
    if (!stop_.requested && (postgres_.has_released_all() || fate_.strikes(stop_odds_))) {
      fate_.trace("asked to stop");
      stop_.requested = true;
    }
  }

  std::unique_ptr<Source> source() override { return std::make_unique<FakeSource>(postgres_); }
  std::unique_ptr<Cluster> cluster() override {
    return std::make_unique<FakeCluster>(fate_, kafka_);
  }
  std::unique_ptr<Store> store() override {
    return config_.redis.enabled ? std::make_unique<FakeStore>(redis_) : nullptr;
  }
  std::unique_ptr<Sink> sink(const SourceId& /*source*/) override {
    return std::make_unique<FakeSink>(fate_, kafka_, !config_.redis.enabled,
                                      static_cast<size_t>(config_.kafka.window_mb) << 20U);
  }
  std::unique_ptr<Encoder> encoder(const Server& server, const Query& query) override {
    return make_encoder(config_, server.database, query);
  }

  Fate fate_;
  Tally& tally_;
  Config config_ = draw_config(fate_.dice);
  bool scripted_ = fate_.dice.one_in(2);
  bool script_changes_ = fate_.dice.one_in(3);
  int32_t partitions_ = fate_.dice.pick({1, 2, 4});
  size_t mode_change_odds_ = fate_.dice.pick<size_t>({0, 0, 3});
  size_t stop_odds_ = fate_.draw_odds(400);
  History history_{fate_.dice, !config_.dead_letter.topic.empty()};
  Audit audit_{fate_, config_, scripted_, partitions_};
  FakePostgres postgres_{fate_, audit_, history_};
  FakeKafka kafka_{fate_, audit_, partitions_};
  FakeRedis redis_{fate_, audit_};
  Stop stop_;
};

}  // namespace pgsluice::test
