// Everything that reports on a running pipeline: HTTP, the status socket and systemd.
#pragma once

#include <optional>
#include <thread>

#include "config/config.h"
#include "ops/http_server.h"
#include "ops/report.h"
#include "ops/slot_watch.h"

namespace pgsluice {

class Monitor {
 public:
  // Starts threads, which end with it. `config` and `board` must outlive it.
  Monitor(const Config& config, const std::string& config_file, StatusBoard& board,
          SlotWatch::Probe probe);

 private:
  Report report() const;
  Report report_with_slot();
  HttpServer::Pages pages();

  const Config& config_;
  const StatusBoard& board_;
  SlotWatch slot_;
  std::optional<HttpServer> http_;
  std::jthread status_socket_;
  std::jthread systemd_;
};

}  // namespace pgsluice
