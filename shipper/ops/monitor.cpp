#include "ops/monitor.h"

#include "ops/metrics.h"
#include "ops/status_page.h"
#include "ops/status_socket.h"
#include "ops/systemd.h"

namespace pgsluice {

Monitor::Monitor(const Config& config, const std::string& config_file, StatusBoard& board,
                 SlotWatch::Probe probe)
    : config_(config), board_(board), slot_(std::move(probe)) {
  board.update(SystemClock().now(), [](Status& status) { status.phase = Phase::starting; });
  if (!config.http.listen.empty()) http_.emplace(config.http.listen, pages());
  status_socket_ = serve_status(status_socket_name(config_file, config.slot.name), [this] {
    return status_json(report_with_slot(), config_.slot.name);
  });
  systemd_ = notify_systemd([this] { return report(); });
}

Report Monitor::report() const {
  const SystemClock clock;
  return assess(board_.read(), config_.http.stall_timeout, clock.now(), clock.wall_time());
}

Report Monitor::report_with_slot() {
  const std::optional<SlotUsage> slot = slot_.read();
  Report whole = report();
  whole.slot = slot;
  return whole;
}

HttpServer::Pages Monitor::pages() {
  using Page = HttpServer::Page;
  const auto verdict = [this](bool (Report::*holds)() const) {
    return [this, holds] {
      const Report now = report();
      return Page{(now.*holds)(), "text/plain; charset=utf-8", now.summary() + '\n'};
    };
  };
  const auto rendered = [this](const char* type, auto* render) {
    return [=, this] { return Page{true, type, render(report_with_slot(), config_.slot.name)}; };
  };
  return {{"/healthz", verdict(&Report::healthy)},
          {"/readyz", verdict(&Report::ready)},
          {"/status", rendered("application/json", status_json)},
          {"/metrics", rendered("text/plain; version=0.0.4; charset=utf-8", metrics_text)}};
}

}  // namespace pgsluice
