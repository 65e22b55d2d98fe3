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
  std::string target_session_attrs;
  Milliseconds timeout{};
};

enum class Partitioner { murmur2, pg_hash_bytes, pg_partition };

struct KafkaConfig {
  Names brokers;
  std::string topic_prefix;
  Partitioner partitioner{};
  int64_t max_created_topics = 0;
  int64_t window_mb = 0;
  Options options;
};

struct RedisConfig {
  bool enabled = false;
  std::string host;
  int64_t port = 0;
  std::string user;
  std::string password;
  int64_t db = 0;
};

}  // namespace pgsluice
