#include "checkpoint/redis_store.h"

#include <fmt/core.h>

#include <random>
#include <vector>

#include "base/error.h"
#include "checkpoint/redis_connection.h"

namespace pgsluice {
namespace {

// Each write replaces the token that the one before left, so a write fails both after a takeover
// and after Redis has come back with older data.
constexpr std::string_view claim_script = R"(
redis.call('HSET', KEYS[1], 'token', ARGV[1])
return redis.call('HGETALL', KEYS[1]))";

constexpr std::string_view save_script = R"(
if redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'token', ARGV[2])
for i = 3, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
return 1)";

class RedisStore final : public Store {
 public:
  explicit RedisStore(const Config& config)
      : key_(redis_key(config)), redis_(RedisConnection::open(config.redis)) {
    redis_.command({"HLEN", key_});
  }

  Entries claim() override {
    const auto reply = redis_.command({"EVAL", claim_script, "1", key_, token(writes_)});
    Entries entries = RedisConnection::pairs_of(*reply);
    entries.erase("token");
    return entries;
  }

  void save(const Entries& changed) override {
    const std::string expected = token(writes_);
    const std::string next = token(++writes_);
    std::vector<std::string_view> words{"EVAL", save_script, "1", key_, expected, next};
    for (const auto& [name, value] : changed) words.insert(words.end(), {name, value});
    if (redis_.command(words)->integer != 1) {
      throw Error(ErrorKind::transient,
                  fmt::format("{} no longer holds the last checkpoint: it has lost data, or "
                              "another shipper has taken over",
                              redis_.name()));
    }
  }

 private:
  std::string token(uint64_t writes) const { return fmt::format("{:x}-{}", owner_, writes); }

  std::string key_;
  RedisConnection redis_;
  uint64_t owner_ = uint64_t{std::random_device()()} << 32U | std::random_device()();
  uint64_t writes_ = 0;
};

}  // namespace

std::string redis_key(const Config& config) {
  return fmt::format("pgsluice:{}:{}", config.kafka.topic_prefix, config.slot.name);
}

std::unique_ptr<Store> open_redis_store(const Config& config) {
  return std::make_unique<RedisStore>(config);
}

}  // namespace pgsluice
