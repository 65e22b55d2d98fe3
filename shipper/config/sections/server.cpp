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
      {"db.sslrootcert", Path{&db.sslrootcert}, "",
       "The authority that signed the server's certificate. It makes verify-full the default."},
      {"db.sslcert", Path{&db.sslcert}, "", "A client certificate."},
      {"db.sslkey", Path{&db.sslkey}, "", "Its key."},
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
      {"kafka.tls", &kafka.tls.requested, "false",
       "Use TLS, and verify the server. Any of the three files below also turns it on."},
      {"kafka.tls_ca_file", Path{&kafka.tls.ca_file}, "",
       "The authority that signed the server's certificate; the system's unless set."},
      {"kafka.tls_cert_file", Path{&kafka.tls.cert_file}, "", "A client certificate."},
      {"kafka.tls_key_file", Path{&kafka.tls.key_file}, "", "Its key."},
      {"kafka.sasl", one_of(kafka.sasl, {"none", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}),
       "none", "How to log in."},
      {"kafka.user", &kafka.user, "", "The SASL user."},
      {"kafka.password", &kafka.password, "", "Its password."},
      {"kafka.options", Map{&kafka.options, '.'}, "",
       "librdkafka properties. Those that would break the guarantee are refused."},

      {"redis.host", &redis.host, "127.0.0.1", "The server that holds the checkpoint."},
      {"redis.port", between(redis.port, 1, 65535), "6379", "Its port."},
      {"redis.user", &redis.user, "", "An ACL user."},
      {"redis.password", &redis.password, "", "Its password."},
      {"redis.db", between(redis.db, 0, 1'000'000), "0", "The database number."},
      {"redis.socket", Path{&redis.socket}, "", "A Unix socket, in place of host and port."},
      {"redis.tls", &redis.tls.requested, "false",
       "Use TLS, and verify the server. Any of the three files below also turns it on."},
      {"redis.tls_ca_file", Path{&redis.tls.ca_file}, "",
       "The authority that signed the server's certificate; the system's unless set."},
      {"redis.tls_cert_file", Path{&redis.tls.cert_file}, "", "A client certificate."},
      {"redis.tls_key_file", Path{&redis.tls.key_file}, "", "Its key."},
      {"redis.sentinels", List{&redis.sentinels}, "",
       "Sentinels to ask for the server, each host:port, in place of host and port."},
      {"redis.sentinel_master", &redis.sentinel_master, "", "The name that they know it by."},
      {"redis.sentinel_user", &redis.sentinel_user, "", "An ACL user on the Sentinels."},
      {"redis.sentinel_password", &redis.sentinel_password, "", "Its password."},
  };
}

}  // namespace pgsluice
