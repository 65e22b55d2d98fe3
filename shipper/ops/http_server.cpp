#include "ops/http_server.h"

#include <fmt/core.h>
#include <httplib.h>

#include <future>

#include "base/bytes.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr size_t threads = 4;
// A client that says nothing holds a thread, and the process's exit, for no longer than this.
constexpr time_t client_timeout_s = 1;

// The library's default is SO_REUSEPORT, with which two shippers would answer for each other.
void allow_only_quick_restarts(int socket) {
  const int yes = 1;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
}

}  // namespace

ListenAddress parse_listen_address(const std::string& text) {
  const size_t colon = text.rfind(':');
  std::string host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const int port = parse_number<uint16_t>(text.substr(colon + 1)).value_or(0);
  if (colon == std::string::npos || host.empty() || port == 0) {
    throw Error(ErrorKind::configuration, fmt::format(R"(http.listen "{}" is not HOST:PORT)", text),
                R"(Write "127.0.0.1:9387", or "0.0.0.0:9387" to answer other machines too.)");
  }
  return {host, port};
}

struct HttpServer::Running {
  httplib::Server server;
  std::future<bool> listening;
};

HttpServer::HttpServer(const std::string& listen, const Pages& pages)
    : running_(std::make_unique<Running>()) {
  const ListenAddress address = parse_listen_address(listen);
  httplib::Server& server = running_->server;
  server.new_task_queue = [] { return new httplib::ThreadPool(threads); };
  server.set_socket_options(allow_only_quick_restarts)
      .set_keep_alive_max_count(1)
      .set_keep_alive_timeout(client_timeout_s)
      .set_read_timeout(client_timeout_s);
  // This comes before a request's body is read, so none is ever held in memory.
  server.set_pre_routing_handler(
      [pages](const httplib::Request& request, httplib::Response& response) {
        const auto found = pages.find(request.path);
        if (request.method != "GET" && request.method != "HEAD") {
          response.status = 405;
        } else if (found == pages.end()) {
          response.status = 404;
        } else {
          const Page page = found->second();
          response.status = page.ok ? 200 : 503;
          response.set_content(page.body, page.content_type);
        }
        return httplib::Server::HandlerResponse::Handled;
      });
  if (!server.bind_to_port(address.host, address.port)) {
    throw Error(ErrorKind::configuration, fmt::format("cannot listen on {}", listen),
                "Set http.listen to an address of this machine, with a port that is free. Each "
                "shipper needs its own.");
  }
  running_->listening = std::async(std::launch::async, [&] { return server.listen_after_bind(); });
  // Until it runs, stop() would do nothing.
  while (!server.is_running() && running_->listening.wait_for(1ms) != std::future_status::ready) {
  }
}

HttpServer::~HttpServer() { running_->server.stop(); }

}  // namespace pgsluice
