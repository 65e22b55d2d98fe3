// How to reach PostgreSQL, Kafka and Redis.
#pragma once

#include "config/values.h"

namespace pgsluice {

// An empty value leaves the choice to the URL, libpq's variables or the service file.
struct DbConfig {
  std::string url;
  Names host;
  Names port;
  std::string user;
  std::string password;
  std::string dbname;
  std::string sslmode;
  std::string sslrootcert;
  std::string sslcert;
  std::string sslkey;
  std::string target_session_attrs;
  Milliseconds timeout{};
};

// The server's certificate and name are always verified.
struct TlsConfig {
  bool requested = false;
  std::string ca_file;
  std::string cert_file;
  std::string key_file;

  bool enabled() const { return requested || !ca_file.empty() || !cert_file.empty(); }
};

enum class Sasl { none, plain, scram_sha_256, scram_sha_512 };

enum class Partitioner { murmur2, pg_hash_bytes, pg_partition };

struct KafkaConfig {
  Names brokers;
  std::string topic_prefix;
  Partitioner partitioner{};
  int64_t max_created_topics = 0;
  int64_t window_mb = 0;
  Options options;
  TlsConfig tls;
  Sasl sasl{};
  std::string user;
  std::string password;
};

struct RedisConfig {
  bool enabled = false;
  std::string host;
  int64_t port = 0;
  std::string user;
  std::string password;
  int64_t db = 0;
  std::string socket;
  TlsConfig tls;
  Names sentinels;
  std::string sentinel_master;
  std::string sentinel_user;
  std::string sentinel_password;
};

}  // namespace pgsluice
