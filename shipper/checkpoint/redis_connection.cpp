#include "checkpoint/redis_connection.h"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/bytes.h"
#include "base/tls_refusal.h"

namespace pgsluice {
namespace {

constexpr timeval timeout{5, 0};
constexpr uint16_t default_sentinel_port = 26379;

// host, host:port, [IPv6] or [IPv6]:port.
std::pair<std::string, int> sentinel_address(std::string_view text) {
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const auto port = colon == std::string_view::npos
                        ? default_sentinel_port
                        : parse_number<uint16_t>(text.substr(colon + 1));
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (!port || host.empty() || (!bracketed && host.contains(':'))) {
    throw Error(ErrorKind::configuration,
                fmt::format(R"(redis.sentinels: "{}" is not an address)", text),
                "Write host:port, with an IPv6 address in brackets.");
  }
  return {std::string(host), *port};
}

// Empty if OpenSSL has nothing to say.
std::string take_tls_error() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "";
}

Handle<SSL_CTX, SSL_CTX_free> tls_context(const TlsConfig& tls) {
  Handle<SSL_CTX, SSL_CTX_free> context(SSL_CTX_new(TLS_client_method()));
  ensure(context != nullptr, "there is memory for TLS");
  const auto require = [](int result, std::string_view setting, std::string_view file) {
    if (result == 1) return;
    throw Error(ErrorKind::configuration,
                fmt::format("redis.{}: cannot use {}: {}", setting, file, take_tls_error()),
                "It must be a readable PEM file, and a key must match its certificate and have no "
                "passphrase.");
  };
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  // OpenSSL would otherwise ask for a passphrase on the terminal.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });
  require(tls.ca_file.empty() ? SSL_CTX_set_default_verify_paths(context.get())
                              : SSL_CTX_load_verify_file(context.get(), tls.ca_file.c_str()),
          "tls_ca_file", tls.ca_file);
  if (!tls.cert_file.empty()) {
    require(SSL_CTX_use_certificate_chain_file(context.get(), tls.cert_file.c_str()),
            "tls_cert_file", tls.cert_file);
    require(SSL_CTX_use_PrivateKey_file(context.get(), tls.key_file.c_str(), SSL_FILETYPE_PEM),
            "tls_key_file", tls.key_file);
  }
  return context;
}

SSL* tls_of(BIO* stream) {
  SSL* tls = nullptr;
  BIO_get_ssl(stream, &tls);
  return tls;
}

// A socket with a timeout is not restarted after a signal.
template <class Step>
bool succeeds(Step step) {
  for (;;) {
    ERR_clear_error();
    errno = 0;
    if (step() > 0) return true;
    if (errno != EINTR) return false;
  }
}

}  // namespace

RedisConnection RedisConnection::open(const RedisConfig& config) {
  RedisConnection connection =
      config.sentinels.empty()
          ? RedisConnection(config, Role::store, config.host, static_cast<int>(config.port))
          : through_sentinels(config);
  connection.log_in(config.user, config.password);
  if (config.db != 0) connection.command({"SELECT", std::to_string(config.db)});
  return connection;
}

// A Sentinel may name a former master. That one refuses the first write, and we ask again.
RedisConnection RedisConnection::through_sentinels(const RedisConfig& config) {
  std::vector<std::pair<std::string, int>> addresses;
  for (const std::string& text : config.sentinels) addresses.push_back(sentinel_address(text));
  std::vector<Error> errors;
  for (const auto& [host, port] : addresses) {
    try {
      RedisConnection sentinel(config, Role::sentinel, host, port);
      sentinel.log_in(config.sentinel_user, config.sentinel_password);
      const Reply master =
          sentinel.command({"SENTINEL", "get-master-addr-by-name", config.sentinel_master});
      if (master->elements != 2) {
        throw Error(ErrorKind::configuration,
                    fmt::format(R"({} knows no master named "{}")", sentinel.name(),
                                config.sentinel_master),
                    "Set redis.sentinel_master to a name that SENTINEL MASTERS lists.");
      }
      return {config, Role::store, std::string(text_of(*master->element[0])),
              number_in<int>(text_of(*master->element[1]))};
    } catch (const Error& error) {
      errors.push_back(error);
    }
  }
  // While one that might answer is away, waiting can still help.
  const auto transient = std::find_if(errors.begin(), errors.end(), [](const Error& error) {
    return error.kind() == ErrorKind::transient;
  });
  throw Error(transient != errors.end() ? *transient : errors.front());
}

RedisConnection::RedisConnection(const RedisConfig& config, Role role, const std::string& host,
                                 int port)
    : role_(role),
      name_(fmt::format("{} at {}", role == Role::sentinel ? "Sentinel" : "Redis",
                        config.socket.empty() ? fmt::format("{}:{}", host, port) : config.socket)),
      context_(config.socket.empty()
                   ? redisConnectWithTimeout(host.c_str(), port, timeout)
                   : redisConnectUnixWithTimeout(config.socket.c_str(), timeout)) {
  ensure(context_ != nullptr, "there is memory for a Redis connection");
  if (context_->err != 0 || redisSetTimeout(context_.get(), timeout) != REDIS_OK) {
    throw Error(ErrorKind::transient, fmt::format("cannot reach {}: {}", name_, context_->errstr));
  }
  stream_.reset(BIO_new_socket(context_->fd, BIO_NOCLOSE));
  ensure(stream_ != nullptr, "there is memory for a Redis connection");
  if (config.tls.enabled()) start_tls(config.tls, host);
}

void RedisConnection::start_tls(const TlsConfig& tls, const std::string& host) {
  BIO* filter = BIO_new_ssl(tls_context(tls).get(), 1);
  ensure(filter != nullptr, "there is memory for TLS");
  stream_.reset(BIO_push(filter, stream_.release()));
  SSL* session = tls_of(filter);
  const bool named = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1 ||
                     (!host.empty() && SSL_set1_host(session, host.c_str()) == 1 &&
                      SSL_set_tlsext_host_name(session, host.c_str()) == 1);
  if (!named) {
    throw Error(ErrorKind::configuration, fmt::format("{} has no name to verify", name_),
                "Set redis.host to the name in the server's certificate.");
  }
  if (!succeeds([&] { return BIO_do_handshake(filter); })) throw lost();
}

void RedisConnection::log_in(const std::string& user, const std::string& password) {
  if (!user.empty()) {
    command({"AUTH", user, password});
  } else if (!password.empty()) {
    command({"AUTH", password});
  }
}

RedisConnection::Reply RedisConnection::command(const std::vector<std::string_view>& words) {
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const std::string_view word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* text = nullptr;
  const auto size =
      redisFormatCommandArgv(&text, static_cast<int>(words.size()), starts.data(), sizes.data());
  const Handle<char, redisFreeCommand> owned(text);
  ensure(size > 0, "there is memory for a Redis command");

  BIO* stream = stream_.get();
  size_t moved = 0;
  for (std::string_view rest(text, static_cast<size_t>(size)); !rest.empty();
       rest.remove_prefix(moved)) {
    if (!succeeds([&] { return BIO_write_ex(stream, rest.data(), rest.size(), &moved); })) {
      throw lost();
    }
  }
  void* parsed = nullptr;
  for (std::array<char, 4096> chunk{}; parsed == nullptr;) {
    if (!succeeds([&] { return BIO_read_ex(stream, chunk.data(), chunk.size(), &moved); })) {
      throw lost();
    }
    if (redisReaderFeed(context_->reader, chunk.data(), moved) != REDIS_OK ||
        redisReaderGetReply(context_->reader, &parsed) != REDIS_OK) {
      throw Error(ErrorKind::transient,
                  fmt::format("cannot understand {}: {}", name_, context_->reader->errstr),
                  "Check the port, and redis.tls.");
    }
  }
  Reply reply(static_cast<redisReply*>(parsed));
  if (reply->type == REDIS_REPLY_ERROR) throw refusal(text_of(*reply));
  return reply;
}

Error RedisConnection::lost() const {
  const int code = errno == EAGAIN ? ETIMEDOUT : errno;
  std::string reason = take_tls_error();
  if (reason.empty()) {
    reason = code != 0 ? std::generic_category().message(code) : "it closed the connection";
  }
  const SSL* session = tls_of(stream_.get());
  if (session != nullptr && SSL_get_verify_result(session) != X509_V_OK) {
    reason += fmt::format(": {}", X509_verify_cert_error_string(SSL_get_verify_result(session)));
  }
  const std::string message = fmt::format("cannot reach {}: {}", name_, reason);
  if (is_certificate_refusal(reason)) {
    return {ErrorKind::configuration, message,
            "The server's certificate must be signed by redis.tls_ca_file and name its host. If "
            "the server asks for ours, set redis.tls_cert_file and redis.tls_key_file."};
  }
  return {ErrorKind::transient, message,
          "If this never ends, check that redis.tls and the server agree about TLS."};
}

Error RedisConnection::refusal(std::string_view reason) const {
  // The error for an unknown command repeats its arguments, and those of AUTH are secret.
  reason = reason.substr(0, reason.find(", with args beginning"));
  const std::string message = fmt::format("{} refused: {}", name_, reason);
  for (const char* code : {"NOAUTH", "WRONGPASS", "ERR AUTH", "ERR invalid password"}) {
    if (reason.starts_with(code)) {
      return {ErrorKind::configuration, message,
              role_ == Role::sentinel ? "Check redis.sentinel_user and redis.sentinel_password."
                                      : "Check redis.user and redis.password."};
    }
  }
  for (const char* code : {"NOPERM", "WRONGTYPE", "MOVED", "ERR DB index", "ERR unknown command",
                           "ERR The user executing", "ERR ACL"}) {
    if (reason.starts_with(code)) {
      return {ErrorKind::configuration, message,
              role_ == Role::sentinel
                  ? "redis.sentinels must name Sentinels that let us run SENTINEL "
                    "GET-MASTER-ADDR-BY-NAME."
                  : "Check redis.db. The shipper needs EVAL and the hash commands on the key "
                    "pgsluice:PREFIX:SLOT, on a server that is not in cluster mode."};
    }
  }
  return {ErrorKind::transient, message};
}

Options RedisConnection::pairs_of(const redisReply& reply) {
  Options pairs;
  for (size_t i = 0; i + 1 < reply.elements; i += 2)
    pairs.emplace(text_of(*reply.element[i]), text_of(*reply.element[i + 1]));
  return pairs;
}

}  // namespace pgsluice
