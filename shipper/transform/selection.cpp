#include "transform/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pgsluice {

Selection::Selection(const Config& config)
    : never_truncates_(config.events.truncates == Truncates::skip),
      outbox_tables_("outbox.tables", config.outbox.tables),
      outbox_messages_("outbox.messages", config.outbox.messages),
      included_messages_("events.include_messages", config.events.include_messages),
      excluded_messages_("events.exclude_messages", config.events.exclude_messages) {
  constexpr std::array<std::string_view, 3> names{"insert", "update", "delete"};
  for (const std::string& name : config.events.skip) {
    const auto* found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) {
      throw Error(ErrorKind::configuration, fmt::format(R"(events.skip has "{}")", name),
                  "It takes insert, update and delete. Truncates have events.truncates.");
    }
    skipped_.at(static_cast<size_t>(found - names.begin())) = true;
  }
  skipped_[static_cast<size_t>(Op::truncate)] =
      never_truncates_ ||
      (config.events.truncates == Truncates::automatic && config.output.values == Values::debezium);
}

Selection::Use Selection::of(const Change& change) const {
  if (change.op == Op::message) [[unlikely]] {
    if (change.after == nullptr) return Use::send;  // Too large, which must not pass unseen.
    const std::string_view prefix = change.after->values[0].bytes;
    if (outbox_messages_.match(prefix)) return Use::outbox;
    return included_messages_.match(prefix) && !excluded_messages_.match(prefix) ? Use::send
                                                                                 : Use::skip;
  }
  if (!outbox_tables_.empty() && is_outbox(*change.table)) {
    return change.op == Op::insert ? Use::outbox : Use::skip;
  }
  // Without its truncate, a copy that starts again would repeat rows.
  const bool skipped = change.copied == Copied::no ? skipped_[std::to_underlying(change.op)]
                                                   : change.op == Op::truncate && never_truncates_;
  return skipped ? Use::skip : Use::send;
}

bool Selection::is_outbox(const Table& table) const {
  struct Matched {
    bool is_outbox;
  };
  return table
      .derived<Matched>([&] { return Matched{outbox_tables_.match(table.name.qualified())}; })
      .is_outbox;
}

}  // namespace pgsluice
