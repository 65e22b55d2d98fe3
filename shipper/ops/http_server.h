// Serves a few read-only pages over HTTP, on threads of its own.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace pgsluice {

struct ListenAddress {
  std::string host;
  int port = 0;
};

// HOST:PORT or [HOST]:PORT. Throws a configuration Error.
ListenAddress parse_listen_address(const std::string& text);

class HttpServer {
 public:
  struct Page {
    bool ok = true;  // 200, or else 503.
    std::string content_type;
    std::string body;
  };
  using Pages = std::map<std::string, std::function<Page()>>;

  // Listens on return, or throws a configuration Error.
  HttpServer(const std::string& listen, const Pages& pages);
  ~HttpServer();

 private:
  struct Running;
  std::unique_ptr<Running> running_;
};

}  // namespace pgsluice
