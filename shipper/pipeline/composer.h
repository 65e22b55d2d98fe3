// Turns one change into its records: script, key changes, tombstones and truncates.
#pragma once

#include "model/kept_verdict.h"
#include "pipeline/drafts.h"
#include "pipeline/router.h"
#include "script/script.h"
#include "transform/outbox_events.h"
#include "transform/selection.h"

namespace pgsluice {

class Composer {
 public:
  // `script` may be null.
  Composer(Session& session, Encoder& encoder, Drafts& drafts, Script* script);

  // Adds to the drafts. Throws if the change cannot be delivered.
  void compose(const Change& change, EventOrder order);
  // As its transaction counts them: two for a change of key, and none that the settings leave out.
  uint64_t events_in(const Change& change) const;
  Router& router() { return router_; }

 private:
  bool is_sent(const Change& change) const { return selection_.of(change) == Selection::Use::send; }
  Verdict judge(const Change& change) {
    return script_ != nullptr ? script_->process(change) : Verdict();
  }
  bool is_skipped(const Verdict& verdict) const {
    return script_ != nullptr && verdict.destinations.empty();
  }
  void add_whole(const Change& change, EventOrder order);
  void add_message(const Change& change, EventOrder order);
  void add_outbox_event(const Change& change);
  void add_key_change(const Change& change, EventOrder order);
  void add_row(Event event, const Verdict& verdict, Output output);
  void add_record(const Event& event, const Verdict& verdict, Topic& topic, int32_t partition,
                  Identity identity);
  void apply_overrides(Encoded& encoded, const Event& event, const Verdict& verdict);
  std::string_view name_copied_row(const Event& event, const Verdict& verdict,
                                   const Encoded& encoded);
  void add_truncate(const Change& change, EventOrder order);
  void count_keyless_delete(const Table& table);

  Session& session_;
  const Config& config_;
  Counters& counters_;
  Encoder& encoder_;
  Drafts& drafts_;
  Script* script_;
  Router router_;
  Selection selection_;
  OutboxEvents outbox_events_;
  KeptVerdict first_half_;
  std::string copied_row_;
};

}  // namespace pgsluice
