// pgsluice check
#include <fmt/core.h>

#include "checkpoint/redis_admin.h"
#include "cli/commands.h"
#include "cli/servers.h"
#include "cli/stored_state.h"
#include "model/topic_name.h"
#include "ops/http_server.h"
#include "script/lua_script.h"
#include "sink/kafka_check.h"
#include "source/inspect/database_check.h"
#include "transform/topic_routes.h"

namespace pgsluice {
namespace {

// Rows that a script or the outbox sends elsewhere have topics that only a run can tell.
NeededTopics needed_topics(const Config& config, const std::vector<CapturedTable>& tables) {
  NeededTopics needed;
  for (const std::string& topic : {config.output.schema_topic, config.dead_letter.topic}) {
    if (!topic.empty()) needed[topic] = false;
  }
  if (config.script.enabled() || !config.outbox.tables.empty()) return needed;
  const TopicRoutes routes(config.events.routes);
  for (const CapturedTable& table : tables) {
    needed[routes.apply(default_topic(config.kafka.topic_prefix, table.name))] |=
        !table.keyed && config.columns.key.empty();
  }
  return needed;
}

void check_script(const Config& config, bool kafka_answers) {
  const std::unique_ptr<Cluster> cluster =
      kafka_answers ? open_kafka_cluster(config.kafka) : nullptr;
  load_lua_script(config.script)->start([&](std::string_view topic) {
    const PartitionCounts counts =
        cluster ? cluster->partition_counts({std::string(topic)}) : PartitionCounts();
    return counts.empty() ? 1 : counts.begin()->second;
  });
  Findings::ok("its top level runs, and defines Process");
}

void check_checkpoint(const Config& config, const Server& server, const std::optional<Slot>& slot,
                      Findings& findings) {
  if (slot && slot->active) return Findings::ok("a running shipper keeps it; see pgsluice status");
  const std::optional<Checkpoint> checkpoint = read_stored_state(config).checkpoint();
  const std::optional<Error> obstacle = find_obstacle(config, checkpoint, server, slot);
  if (!obstacle) return Findings::ok(checkpoint ? "it matches the slot" : "there is none yet");
  // The cause of a stuck change may have been fixed since.
  if (obstacle->kind() != ErrorKind::undeliverable) return findings.problem(*obstacle);
  findings.warning(obstacle->what(), obstacle->hint());
}

void check_servers(const Config& config, Findings& findings) {
  if (!config.http.listen.empty())
    findings.attempt([&] { parse_listen_address(config.http.listen); });
  findings.attempt([&] { const Servers options_are_valid(config); });

  Findings::section("PostgreSQL");
  DatabaseFacts database;
  findings.attempt([&] {
    Inspector inspector(config);
    database = check_database(config, inspector, findings);
  });

  Findings::section("Kafka");
  const bool kafka_answers = findings.attempt(
      [&] { check_kafka(config, needed_topics(config, database.tables), findings); });

  bool redis_answers = true;
  if (config.redis.enabled) {
    Findings::section("Redis");
    redis_answers = findings.attempt([&] { check_redis(config, findings); });
  }
  if (config.script.enabled()) {
    Findings::section("Script");
    findings.attempt([&] { check_script(config, kafka_answers); });
  }
  if (database.server && kafka_answers && redis_answers) {
    Findings::section("Checkpoint");
    const Server& server = *database.server;
    findings.attempt([&] { check_checkpoint(config, server, database.slot, findings); });
  }
}

void run_check(const Invocation& invocation) {
  Findings findings;
  Findings::section("Configuration");
  Config config;
  if (findings.attempt([&] { config = invocation.config(); })) {
    Findings::ok(fmt::format("read {}", invocation.config_file));
    check_servers(config, findings);
  }
  findings.conclude();
}

}  // namespace

Command check_command() {
  return {"check", "Test the configuration and the servers, and change nothing", {}, run_check};
}

}  // namespace pgsluice
