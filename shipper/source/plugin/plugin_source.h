// A slot read through the pgsluice output plugin.
#pragma once

#include <memory>

#include "config/config.h"
#include "source/source.h"

namespace pgsluice {

// What one connection learned that the next one needs.
struct PluginLessons {
  bool patterns_checked = false;
  // An ERROR discards the transactions that the plugin held. Without holding, all before it come.
  bool may_hold = true;
};

// Throws a configuration Error for a slot option that the shipper must set itself.
void check_slot_options(const Config& config);

// Connects and checks the server. The arguments must outlive the result.
std::unique_ptr<Source> open_plugin_source(const Config& config, PluginLessons& lessons);

}  // namespace pgsluice
