#include "cli/servers.h"

#include "checkpoint/redis_store.h"
#include "encode/make_encoder.h"
#include "source/plugin/plugin_protocol.h"
#include "transform/check_rules.h"

namespace pgsluice {

Servers::Servers(const Config& config) : config_(config) {
  check_rules(config);
  check_slot_options(config);
  check_kafka_options(config.kafka);
  make_encoder(config, "", {});  // It refuses settings that it cannot work with.
}

std::unique_ptr<Source> Servers::source() { return open_server_source(config_, source_lessons_); }

std::unique_ptr<Cluster> Servers::cluster() { return open_kafka_cluster(config_.kafka); }

std::unique_ptr<Store> Servers::store() {
  return config_.redis.enabled ? open_redis_store(config_) : nullptr;
}

std::unique_ptr<Sink> Servers::sink(const SourceId& source) {
  return open_kafka_sink(config_.kafka, source, !config_.redis.enabled, producer_lessons_);
}

std::unique_ptr<Encoder> Servers::encoder(const Server& server, const Query& query) {
  return make_encoder(config_, server.database, query);
}

}  // namespace pgsluice
