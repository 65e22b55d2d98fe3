// One connection to Redis or Valkey, by TCP, TLS or Unix socket, directly or found by Sentinel.
#pragma once

#include <hiredis/hiredis.h>
#include <openssl/bio.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/handle.h"
#include "config/sections/server.h"

namespace pgsluice {

class RedisConnection {
 public:
  using Reply = Handle<redisReply, freeReplyObject>;

  // Connects, logs in and selects the database.
  static RedisConnection open(const RedisConfig& config);

  // Throws if the reply is an error.
  Reply command(const std::vector<std::string_view>& words);
  // Such as "Redis at 127.0.0.1:6379".
  const std::string& name() const { return name_; }

  static std::string_view text_of(const redisReply& reply) { return {reply.str, reply.len}; }
  // Of a reply that lists names and values in turn.
  static Options pairs_of(const redisReply& reply);

 private:
  enum class Role { store, sentinel };

  RedisConnection(const RedisConfig& config, Role role, const std::string& host, int port);

  static RedisConnection through_sentinels(const RedisConfig& config);
  void start_tls(const TlsConfig& tls, const std::string& host);
  void log_in(const std::string& user, const std::string& password);
  Error lost() const;
  Error refusal(std::string_view reason) const;

  Role role_;
  std::string name_;
  Handle<redisContext, redisFree> context_;
  // hiredis 0.14 has no TLS, so it only connects, formats and parses. The bytes go through here.
  Handle<BIO, BIO_free_all> stream_;
};

}  // namespace pgsluice
