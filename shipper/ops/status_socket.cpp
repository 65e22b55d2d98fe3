#include "ops/status_socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/bytes.h"
#include "base/repeat.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr timeval answer_timeout{3, 0};
constexpr size_t max_answer_bytes = 65536;

class Socket {
 public:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  // An answer is one packet.
  static int open(int flags) { return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0); }
  int get() const { return descriptor_; }

  // With bind() or connect().
  template <class Function>
  bool attach(Function* function, const std::string& name) const {
    sockaddr_un address{AF_UNIX, {}};
    const size_t size = name.copy(&address.sun_path[1], sizeof(address.sun_path) - 1);
    return function(descriptor_, reinterpret_cast<const sockaddr*>(&address),
                    static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + size)) == 0;
  }

  bool peer_is_root_or_us() const {
    ucred peer{};
    socklen_t size = sizeof(peer);
    return getsockopt(descriptor_, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == geteuid());
  }

 private:
  int descriptor_;
};

}  // namespace

std::string status_socket_name(const std::string& config_file, const std::string& slot) {
  std::error_code ignored;
  return "pgsluice/" +
         digest(slot + ':' + std::filesystem::canonical(config_file, ignored).string());
}

std::jthread serve_status(std::string name, std::function<std::string()> answer) {
  const auto listener = std::make_shared<Socket>(Socket::open(SOCK_NONBLOCK));
  const auto claim = [listener, name = std::move(name)] {
    return listener->attach(bind, name) && listen(listener->get(), SOMAXCONN) == 0;
  };
  return repeat(100ms, [listener, claim, answer = std::move(answer), claimed = claim()]() mutable {
    claimed = claimed || claim();
    for (int i = 0; claimed && i < 16; ++i) {
      const Socket client(accept4(listener->get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (client.get() < 0) return;
      if (!client.peer_is_root_or_us()) continue;
      const std::string text = answer();
      send(client.get(), text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    }
  });
}

std::optional<std::string> ask_for_status(const std::string& name) {
  const Socket shipper(Socket::open(0));
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(shipper.get(), SOL_SOCKET, option, &answer_timeout, sizeof(answer_timeout));
  }
  if (!shipper.attach(connect, name)) return std::nullopt;
  std::string answer(max_answer_bytes, '\0');
  const ssize_t size = recv(shipper.get(), answer.data(), answer.size(), 0);
  answer.resize(static_cast<size_t>(std::max<ssize_t>(size, 0)));
  return is_json(answer) ? std::optional(answer) : std::nullopt;
}

}  // namespace pgsluice
