// What becomes of each of Debezium's settings that needs no more than a table.
#pragma once

#include <array>
#include <string_view>

namespace pgsluice::mapping {

// The value carries over. Names are separated by spaces, from newest to oldest.
struct Carried {
  std::string_view names;
  std::string_view setting;
  bool is_word = false;  // Debezium reads it in any case.
};

inline constexpr auto carried = std::to_array<Carried>({
    {"database.hostname", "db.host"},
    {"database.port", "db.port"},
    {"database.user", "db.user"},
    {"database.password", "db.password"},
    {"database.dbname", "db.dbname"},
    {"database.sslmode", "db.sslmode", true},
    {"database.sslrootcert", "db.sslrootcert"},
    {"database.sslcert", "db.sslcert"},
    {"database.sslkey", "db.sslkey"},
    {"topic.prefix database.server.name", "kafka.topic_prefix"},
    {"producer.override.bootstrap.servers producer.bootstrap.servers bootstrap.servers",
     "kafka.brokers"},
    {"tombstones.on.delete", "output.tombstones", true},
    {"decimal.handling.mode", "output.decimals", true},
    {"time.precision.mode", "output.times", true},
    {"binary.handling.mode", "output.binary", true},
    {"interval.handling.mode", "output.intervals", true},
    {"hstore.handling.mode", "output.hstore", true},
    {"unavailable.value.placeholder toasted.value.placeholder", "output.placeholder"},
    {"schema.name.adjustment.mode", "output.schema_names", true},
    {"field.name.adjustment.mode", "output.field_names", true},
    {"provide.transaction.metadata", "events.transactions", true},
    {"heartbeat.interval.ms", "heartbeat.interval_ms"},
    {"heartbeat.action.query", "heartbeat.query"},
});

// With this value, which is Debezium's default, pgsluice does the same. It has no other.
struct Fixed {
  std::string_view name;
  std::string_view value;
};

inline constexpr auto fixed = std::to_array<Fixed>({
    {"include.unknown.datatypes", "false"},
    {"include.schema.comments", "false"},
    {"money.fraction.digits", "2"},
    {"skip.messages.without.change", "false"},
    {"source.struct.version", "v2"},
    {"table.ignore.builtin", "true"},
    {"topic.delimiter", "."},
    {"topic.naming.strategy", "io.debezium.schema.schematopicnamingstrategy"},
});

// The records do not depend on these patterns of names. Those with advice are listed.
struct Harmless {
  std::string_view patterns;
  std::string_view advice{};
};

inline constexpr auto harmless = std::to_array<Harmless>({
    {"name tasks.max max.batch.size max.queue.* poll.* query.fetch.size retriable.* errors.* "
     "status.update.interval.ms xmin.fetch.interval.ms schema.refresh.mode slot.max.retries "
     "slot.retry.delay.ms slot.failover offset.* lsn.flush.* flush.lsn.source read.only "
     "database.tcpKeepAlive database.server.id database.history* schema.history.* "
     "database.include.list database.whitelist include.schema.changes topic.cache.size "
     "streaming.delay.ms log.position.check.enable exactly.once.support transaction.boundary* "
     "snapshot.lock* snapshot.fetch.size snapshot.max.threads snapshot.delay.ms "
     "snapshot.isolation.mode incremental.snapshot.* predicates predicates.*"},
    {"signal.* notification.*", "there are no signals; pgsluice snapshot copies a table again"},
    {"snapshot.select.* snapshot.include.collection.list",
     "tables that are included later are copied whole; see snapshot.mode"},
    {"topic.creation.*", "missing topics are created with the broker's defaults"},
    {"publication.autocreate.mode",
     "the publication is kept as it is; add new tables to it unless it is FOR ALL TABLES"},
    {"replica.identity.autoset.values",
     "tables are never altered; set REPLICA IDENTITY on new ones yourself"},
    {"slot.drop.on.stop",
     "a slot that is dropped when Debezium stops cannot be adopted; turn that off first"},
    {"event.*.failure.handling.mode",
     "a change that cannot be delivered stops the stream; see dead_letter.topic"},
    {"extended.headers.enabled", "the __debezium.context headers are never sent"},
    {"custom.metric.tags openlineage.* guardrail.* *.metrics.enabled", "not carried over"},
    {"database.initial.statements database.ssl* database.*Timeout database.targetServerType "
     "database.query.timeout.ms",
     "not carried over; see [db]"},
    {"re:(producer\\.(override\\.)?)?(security|sasl|ssl)\\..*",
     "not carried over; see tls and sasl under [kafka]"},
    {"re:producer\\.(override\\.)?(acks|retries|client\\.id|enable\\.idempotence|compression\\..*|"
     "max\\..*|buffer\\..*|batch\\..*|.*\\.ms)",
     "not carried over; see [kafka.options]"},
});

}  // namespace pgsluice::mapping
