#include "config/settings.h"

namespace pgsluice {

std::vector<Setting> settings_of(Config& config) {
  std::vector<Setting> all;
  for (const auto section : {server_settings, capture_settings, script_settings, output_settings,
                             event_settings, operations_settings}) {
    for (Setting& setting : section(config)) all.push_back(std::move(setting));
  }
  return all;
}

}  // namespace pgsluice
