#include "config/settings.h"

namespace pgsluice {

std::vector<Setting> operations_settings(Config& config) {
  using namespace target;
  return {
      {"syncstatus", &config.syncstatus, "false",
       "Confirm each commit to the server as soon as it is safe, not within 10 s."},

      {"shutdown_timeout_ms", between(config.shutdown_timeout, 0, day_ms), "10000",
       "How long SIGTERM waits for Kafka's receipts."},

      {"http.listen", &config.http.listen, "",
       "HOST:PORT for /metrics, /healthz, /readyz and /status. Off unless set."},
      {"http.stall_timeout_ms", between(config.http.stall_timeout, 500, day_ms), "20000",
       "How long a stream may wait before it is reported as stalled, there and to systemd."},

      {"log.level", one_of(config.log.level, {"debug", "info", "warning", "error"}), "info",
       "The least severe messages to write."},
      {"log.format", one_of(config.log.format, {"text", "json"}), "text",
       "json writes one object a line, with time, level, message and hint."},
  };
}

}  // namespace pgsluice
