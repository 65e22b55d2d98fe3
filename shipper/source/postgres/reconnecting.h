// An ordinary connection that is made again, to the same server, when it has failed.
#pragma once

#include <functional>
#include <memory>

#include "source/postgres/connection.h"

namespace pgsluice {

class Reconnecting {
 public:
  Reconnecting(const ConnectionParameters& parameters, Milliseconds timeout)
      : connection_(std::make_unique<Connection>(parameters, timeout)),
        parameters_(connection_->same_server()),
        timeout_(timeout) {}

  Connection& get() {
    if (!connection_->is_idle()) {
      auto fresh = std::make_unique<Connection>(parameters_, timeout_);
      if (set_up_) set_up_(*fresh);
      connection_ = std::move(fresh);
    }
    return *connection_;
  }

  const ConnectionParameters& parameters() const { return parameters_; }

  // Runs now, and for each later connection.
  void on_connect(std::function<void(Connection&)> set_up) {
    set_up(get());
    set_up_ = std::move(set_up);
  }

 private:
  std::unique_ptr<Connection> connection_;
  const ConnectionParameters parameters_;
  Milliseconds timeout_;
  std::function<void(Connection&)> set_up_;
};

}  // namespace pgsluice
