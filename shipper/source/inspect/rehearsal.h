// Settings that stream what the real slot would, from a temporary slot and with no trace left.
#pragma once

#include "source/inspect/inspector.h"

namespace pgsluice {

class Rehearsal {
 public:
  // Connects, and checks the patterns. `real` must outlive it.
  explicit Rehearsal(const Config& real);
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;
  ~Rehearsal() { clean_up(); }

  const Config& config() const { return config_; }
  // Drops the publication that pgoutput needed, if it did. A failure is logged.
  void clean_up() noexcept;

 private:
  void take_stored_options(const std::string& slot);

  Inspector inspector_;
  Config config_;
};

// Drops the publications of rehearsals that were killed.
void clean_up_after_rehearsals(const Config& config, Reconnecting& sql);

}  // namespace pgsluice
