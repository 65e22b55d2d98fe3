#include "config/settings.h"

namespace pgsluice {

std::vector<Setting> server_settings(Config& config) {
  using namespace target;
  DbConfig& db = config.db;
  KafkaConfig& kafka = config.kafka;
  RedisConfig& redis = config.redis;
  return {
      {"db.url", &db.url, "", "A libpq URL or connection string. The other keys override it."},
      {"db.host", List{&db.host}, "", "The server, or several to try in turn."},
      {"db.port", List{&db.port}, "", "One port, or one for each host."},
      {"db.user", &db.user, "", "A role with REPLICATION."},
      {"db.password", &db.password, "", "Its password."},
      {"db.dbname", &db.dbname, "", "The database to read."},
      {"db.sslmode", &db.sslmode, "", "As in libpq."},
      {"db.target_session_attrs", &db.target_session_attrs, "",
       "As in libpq, but primary unless set. Use standby or any to read from a standby."},
      {"db.timeout_ms", between(db.timeout, 2000, day_ms), "30000",
       "How long the server may stay silent before the shipper reconnects."},

      {"kafka.brokers", List{&kafka.brokers}, "127.0.0.1:9092", "Bootstrap servers."},
      {"kafka.topic_prefix", &kafka.topic_prefix, "",
       "Required. Topics are prefix.schema.table. With the slot, it names the checkpoint."},
      {"kafka.partitioner", one_of(kafka.partitioner, {"murmur2", "pg_hash_bytes", "pg_partition"}),
       "murmur2", "How a row's partition is chosen."},
      {"kafka.max_created_topics", between(kafka.max_created_topics, 0, 1'000'000), "2500",
       "How many missing topics one run may create."},
      {"kafka.window_mb", between(kafka.window_mb, 1, 1024), "16",
       "Memory for records that await their receipts."},
      {"kafka.options", Map{&kafka.options, '.'}, "",
       "librdkafka properties. Those that would break the guarantee are refused."},

      {"redis.host", &redis.host, "127.0.0.1", "The server that holds the checkpoint."},
      {"redis.port", between(redis.port, 1, 65535), "6379", "Its port."},
      {"redis.user", &redis.user, "", "An ACL user."},
      {"redis.password", &redis.password, "", "Its password."},
      {"redis.db", between(redis.db, 0, 1'000'000), "0", "The database number."},
  };
}

}  // namespace pgsluice
