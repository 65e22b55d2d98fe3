#include "checkpoint/redis_store.h"

#include <fmt/core.h>
#include <hiredis/hiredis.h>

#include <random>
#include <vector>

#include "base/error.h"
#include "base/handle.h"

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

constexpr timeval timeout{5, 0};

using Reply = Handle<redisReply, freeReplyObject>;

class RedisStore final : public Store {
 public:
  explicit RedisStore(const Config& config)
      : address_(fmt::format("Redis at {}:{}", config.redis.host, config.redis.port)),
        key_(fmt::format("pgsluice:{}:{}", config.kafka.topic_prefix, config.slot.name)),
        context_(redisConnectWithTimeout(config.redis.host.c_str(),
                                         static_cast<int>(config.redis.port), timeout)) {
    ensure(context_ != nullptr, "there is memory for a Redis connection");
    if (context_->err != 0 || redisSetTimeout(context_.get(), timeout) != REDIS_OK) throw lost();
    const RedisConfig& redis = config.redis;
    if (!redis.user.empty()) {
      command({"AUTH", redis.user, redis.password});
    } else if (!redis.password.empty()) {
      command({"AUTH", redis.password});
    }
    if (redis.db != 0) command({"SELECT", std::to_string(redis.db)});
    command({"HLEN", key_});
  }

  Entries claim() override {
    const Reply reply = command({"EVAL", claim_script, "1", key_, token(writes_)});
    Entries entries;
    for (size_t i = 0; i + 1 < reply->elements; i += 2) {
      entries.emplace(text_of(*reply->element[i]), text_of(*reply->element[i + 1]));
    }
    entries.erase("token");
    return entries;
  }

  void save(const Entries& changed) override {
    const std::string expected = token(writes_);
    const std::string next = token(++writes_);
    std::vector<std::string_view> words{"EVAL", save_script, "1", key_, expected, next};
    for (const auto& [name, value] : changed) words.insert(words.end(), {name, value});
    if (command(words)->integer != 1) {
      throw Error(ErrorKind::transient,
                  fmt::format("{} no longer holds the last checkpoint: it has lost data, or "
                              "another shipper has taken over",
                              address_));
    }
  }

 private:
  static std::string_view text_of(const redisReply& reply) { return {reply.str, reply.len}; }

  std::string token(uint64_t writes) const { return fmt::format("{:x}-{}", owner_, writes); }

  Error lost() const {
    return {ErrorKind::transient, fmt::format("cannot reach {}: {}", address_, context_->errstr)};
  }

  Error refusal(std::string_view reason) const {
    const std::string message = fmt::format("{} refused: {}", address_, reason);
    for (const char* code : {"NOAUTH", "WRONGPASS", "ERR AUTH", "ERR invalid password"}) {
      if (reason.starts_with(code)) {
        return {ErrorKind::configuration, message, "Check redis.user and redis.password."};
      }
    }
    for (const char* code : {"NOPERM", "WRONGTYPE", "MOVED", "ERR DB index", "ERR unknown command",
                             "ERR The user executing", "ERR ACL"}) {
      if (reason.starts_with(code)) {
        return {ErrorKind::configuration, message,
                fmt::format("Check redis.db. The shipper needs EVAL and the hash commands on the "
                            "key {}, on a server that is not in cluster mode.",
                            key_)};
      }
    }
    return {ErrorKind::transient, message};
  }

  Reply command(const std::vector<std::string_view>& words) {
    std::vector<const char*> starts;
    std::vector<size_t> sizes;
    for (const std::string_view word : words) {
      starts.push_back(word.data());
      sizes.push_back(word.size());
    }
    Reply reply(static_cast<redisReply*>(redisCommandArgv(
        context_.get(), static_cast<int>(words.size()), starts.data(), sizes.data())));
    if (!reply) throw lost();
    if (reply->type == REDIS_REPLY_ERROR) throw refusal(text_of(*reply));
    return reply;
  }

  std::string address_;
  std::string key_;
  Handle<redisContext, redisFree> context_;
  uint64_t owner_ = uint64_t{std::random_device()()} << 32U | std::random_device()();
  uint64_t writes_ = 0;
};

}  // namespace

std::unique_ptr<Store> open_redis_store(const Config& config) {
  return std::make_unique<RedisStore>(config);
}

}  // namespace pgsluice
