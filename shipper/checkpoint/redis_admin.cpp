#include "checkpoint/redis_admin.h"

#include <fmt/core.h>

#include "checkpoint/redis_connection.h"
#include "checkpoint/redis_store.h"

namespace pgsluice {
namespace {

// Hosted servers and ACLs often withhold these commands, which the shipper does not need.
std::optional<std::string> setting_of(RedisConnection& redis, std::string_view name) {
  try {
    const Entries found = RedisConnection::pairs_of(*redis.command({"CONFIG", "GET", name}));
    return found.empty() ? std::nullopt : std::optional(found.begin()->second);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Entries read_redis_checkpoint(const Config& config) {
  return RedisConnection::pairs_of(
      *RedisConnection::open(config.redis).command({"HGETALL", redis_key(config)}));
}

void erase_redis_checkpoint(const Config& config) {
  RedisConnection::open(config.redis).command({"DEL", redis_key(config)});
}

void check_redis(const Config& config, Findings& findings) {
  RedisConnection redis = RedisConnection::open(config.redis);
  // No checkpoint has this field, so it tests the right to write and writes nothing.
  redis.command({"EVAL", "return redis.call('HDEL', KEYS[1], '')", "1", redis_key(config)});
  Findings::ok(fmt::format("{} lets the shipper write {}", redis.name(), redis_key(config)));

  constexpr std::string_view cost =
      "no row is lost by that, but the next start reads more back from Kafka";
  const std::optional<std::string> append_only = setting_of(redis, "appendonly");
  if (!append_only) return Findings::ok("its settings are hidden, so persistence was not checked");
  if (append_only == "yes") {
    Findings::ok("it has an append-only file");
  } else {
    findings.warning(
        fmt::format("it has no append-only file, so a crash loses its checkpoint; {}", cost),
        "Run CONFIG SET appendonly yes and CONFIG REWRITE in redis-cli.");
  }
  if (setting_of(redis, "maxmemory-policy").value_or("").starts_with("allkeys")) {
    findings.warning(fmt::format("it may evict the checkpoint; {}", cost),
                     "Run CONFIG SET maxmemory-policy noeviction and CONFIG REWRITE in redis-cli.");
  }
}

}  // namespace pgsluice
