#include "encode/connect/registry.h"

#include <fmt/core.h>
#include <httplib.h>
#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"
#include "base/json_text.h"
#include "base/text.h"

namespace pgsluice {
namespace {

constexpr time_t timeout_s = 5;
constexpr size_t max_reason_bytes = 2000;

struct Address {
  std::string origin;  // Scheme, host and port.
  std::string path;
};

// The URL is not quoted, since it may hold a password.
Address address_of(std::string_view url) {
  static const RE2 form(
      R"((https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?)((?:/[\w.~:%-]+)*)/?)");
  Address address;
  if (url.size() > 2000 ||
      !RE2::FullMatch({url.data(), url.size()}, form, &address.origin, &address.path)) {
    throw Error(ErrorKind::configuration,
                "registry.url is not of the form http[s]://host:port/path",
                "Give a user and password as registry.user and registry.password, and put commas "
                "between several URLs.");
  }
  return address;
}

std::vector<Address> addresses_of(const RegistryConfig& config) {
  std::vector<Address> addresses;
  for (std::string_view rest = config.url; !rest.empty();)
    addresses.push_back(address_of(trim(take_until(rest, ','))));
  return addresses;
}

std::unique_ptr<httplib::Client> client_for(const RegistryConfig& config, const Address& address) {
  auto client =
      std::make_unique<httplib::Client>(address.origin, config.cert_file, config.key_file);
  if (!client->is_valid()) {
    throw Error(ErrorKind::configuration, "registry.cert_file and registry.key_file cannot be used",
                "They must be a certificate and its key in PEM, without a passphrase.");
  }
  client->set_connection_timeout(timeout_s);
  client->set_read_timeout(timeout_s);
  client->set_write_timeout(timeout_s);
  if (!config.ca_file.empty()) client->set_ca_cert_path(config.ca_file);
  if (!config.user.empty()) client->set_basic_auth(config.user, config.password);
  return client;
}

uint32_t id_in(const httplib::Response& response, const std::string& subject) {
  const auto body = nlohmann::json::parse(response.body, nullptr, false);
  const int status = response.status;
  if (status == 200 && body.contains("id") && body["id"].is_number_unsigned())
    return body["id"].get<uint32_t>();

  const bool explained = body.contains("message") && body["message"].is_string();
  const std::string message =
      fmt::format("the schema registry answered {} for the subject {}: {}", status, subject,
                  explained ? body["message"].get<std::string>().substr(0, max_reason_bytes)
                            : "no reason given");
  if (status >= 500 || status == 408 || status == 429) throw Error(ErrorKind::transient, message);
  if (status == 409 || status == 422) {
    throw Error(ErrorKind::permanent, message,
                "The table's new shape would break the topic's consumers. Once they are ready for "
                "it, relax the subject's compatibility level in the registry and start again.");
  }
  throw Error(
      ErrorKind::configuration, message,
      status == 401 || status == 403
          ? "Check registry.user and registry.password, and that they may write the subject."
          : "Check that registry.url names a schema registry.");
}

[[noreturn]] void unreachable(const Address& address, httplib::Error failure) {
  if (failure == httplib::Error::SSLServerVerification ||
      failure == httplib::Error::SSLLoadingCerts) {
    throw Error(
        ErrorKind::configuration,
        fmt::format("the certificate of the schema registry at {} is not trusted", address.origin),
        "Name its issuer in registry.ca_file, and use a host that the certificate names.");
  }
  throw Error(ErrorKind::transient,
              fmt::format("cannot reach the schema registry at {}: {}", address.origin,
                          httplib::to_string(failure)),
              "Check registry.url, and whether the registry wants a client certificate.");
}

}  // namespace

void check_registry(const RegistryConfig& config) {
  if (!config.ca_file.empty()) read_text_file(config.ca_file);
  for (const Address& address : addresses_of(config)) {
    if (!address.origin.starts_with("https") && !(config.ca_file + config.cert_file).empty()) {
      throw Error(ErrorKind::configuration, "[registry] names certificates, but its url is http",
                  "Use https, or remove them.");
    }
    client_for(config, address);
  }
}

uint32_t register_schema(const RegistryConfig& config, const std::string& subject,
                         const std::string& schema) {
  const std::vector<Address> addresses = addresses_of(config);
  for (size_t next = 0;; ++next) {
    const Address& address = addresses.at(next);
    try {
      // A topic's name needs no escaping.
      const httplib::Result result =
          client_for(config, address)
              ->Post(fmt::format("{}/subjects/{}/versions", address.path, subject),
                     fmt::format(R"({{"schema":{}}})", json_string(schema)),
                     "application/vnd.schemaregistry.v1+json");
      if (!result) unreachable(address, result.error());
      return id_in(result.value(), subject);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::transient || next + 1 == addresses.size()) throw;
    }
  }
}

}  // namespace pgsluice
