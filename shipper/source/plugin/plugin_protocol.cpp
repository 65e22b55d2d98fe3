#include "source/plugin/plugin_protocol.h"

#include <fmt/core.h>

#include "base/text.h"
#include "source/plugin/batch_reader.h"

namespace pgsluice {
namespace {

std::string list_of(const Names& items) {
  std::string list;
  for (const std::string& item : items) list += (list.empty() ? "" : ",") + in_quotes(item, '"');
  return list;
}

Options own_options(const Config& config) {
  Names prefixes = config.events.include_messages;
  prefixes.insert(prefixes.end(), config.outbox.messages.begin(), config.outbox.messages.end());
  return {{"batch-protocol", batch_protocol_version},
          {"include-tables", list_of(config.tables.include)},
          {"exclude-tables", list_of(config.tables.exclude)},
          {"exclude-columns", list_of(config.tables.exclude_columns)},
          {"include-messages", list_of(prefixes)},
          // A DBA's stored value must not change what the shipper relies on.
          {"debug-mode", "off"},
          {"empty-transactions", "off"}};
}

class PluginProtocol final : public Protocol {
 public:
  PluginProtocol(const Config& config, Connection& sql, bool may_hold)
      : config_(config), filter_(filter_of(sql, config, true)), may_hold_(may_hold) {}

  std::string plugin() const override { return "pgsluice"; }
  const TableFilter& filter() const override { return filter_; }
  void prepare(bool /*slot_exists*/) override {}

  Options start_options() const override {
    Options options = own_options(config_);
    if (!may_hold_) options.emplace("hold", "off");
    options.insert(config_.slot.options.begin(), config_.slot.options.end());
    options.emplace("hints", filter_.hints ? "on" : "off");
    return options;
  }

  const Batch* read(ReplicationStream& stream, Milliseconds wait) override {
    auto message = stream.read(wait);
    // A keepalive's LSN is of no use: it can be past rows that the plugin still holds.
    while (message && message->keepalive) message = stream.read({});
    return message ? &reader_.read(message->data) : nullptr;
  }

  bool streams_new_tables() const override { return true; }
  void carry(std::vector<CapturedTable>& /*tables*/) override {}

 private:
  const Config& config_;
  TableFilter filter_;
  bool may_hold_;
  BatchReader reader_;
};

}  // namespace

void check_slot_options(const Config& config) {
  for (const auto& [name, value] : own_options(config)) {
    if (!config.slot.options.contains(name)) continue;
    throw Error(ErrorKind::configuration,
                fmt::format("slot.options cannot set {}: the shipper sets it", name),
                "Remove it. Tables and columns are chosen under [tables].");
  }
}

std::unique_ptr<Protocol> make_plugin_protocol(const Config& config, Connection& sql,
                                               bool may_hold) {
  return std::make_unique<PluginProtocol>(config, sql, may_hold);
}

}  // namespace pgsluice
