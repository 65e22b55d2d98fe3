// Turns one change into its records: script, key changes, tombstones and truncates.
#pragma once

#include <memory>

#include "pipeline/drafts.h"
#include "pipeline/router.h"
#include "script/script.h"

namespace pgsluice {

class Composer {
 public:
  // `script` may be null.
  Composer(Session& session, Script* script);

  void set_time(WallTime now) { encoder_->set_time(now); }

  // Each result lasts until the next call. Throws if the change cannot be delivered.
  const Drafts& compose(const Change& change);
  const Drafts& dead_letter(const Change& change, const Error& cause);
  // The record for the schema topic, or null if it has this shape already.
  const Drafts* description(const Change& change);
  // Call it once that record has been sent.
  void remember_description(const Change& change);

 private:
  void add_row(const Change& change, Output output);
  void add_truncate(const Change& change);
  void add_keyed(const std::string& topic, Output output, Drafts::Slice key, Drafts::Slice value);
  void count_keyless_delete(const Table& table);

  Session& session_;
  const Config& config_;
  Counters& counters_;
  Script* script_;
  std::unique_ptr<Encoder> encoder_;
  Router router_;
  Drafts drafts_;
  std::string shape_;
};

}  // namespace pgsluice
