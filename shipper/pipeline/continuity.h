// Whether the server continues the history that the checkpoint comes from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "model/checkpoint.h"
#include "model/server.h"

namespace pgsluice {

// The error for a possible gap, with both positions and the steps to recover.
Error gap_error(std::string_view cause, const CheckpointHead& head,
                const std::optional<Slot>& slot);
Error no_checkpoint_error(const Server& server, const Slot& slot, std::string_view topic_prefix);

// Throws unless the checkpoint comes from this server and the slot can be read.
void check_slot(const CheckpointHead& head, const Server& server, const std::optional<Slot>& slot);

// Where to go on from, or a gap Error. `last_sent` is the last position that read-back found.
Mark resume_mark(const CheckpointHead& head, const Server& server, const Slot& slot,
                 const std::optional<Position>& last_sent);

// A copy of the data directory keeps its identifier and timeline, and once it has written enough
// it has the checkpoint's LSN too. It shows only in that it sends other transactions.
class ReplayCheck {
 public:
  // `sent` are the commits past the mark that Kafka has records of, in order.
  ReplayCheck(const Mark& mark, const Slot& slot, std::vector<Lsn> sent = {})
      : mark_(mark),
        sent_(std::move(sent)),
        witnessed_(mark.witness.xid == 0 || slot.confirmed > mark.witness.lsn) {}

  // Each is false if the server contradicts the checkpoint.
  bool accepts(const Commit& commit);
  bool accepts_progress(Lsn lsn);

  // The server has got to the checkpoint without contradicting it.
  bool passed() const { return passed_; }

 private:
  bool skips_sent(Lsn lsn) const { return next_sent_ < sent_.size() && sent_[next_sent_] < lsn; }

  Mark mark_;
  std::vector<Lsn> sent_;
  size_t next_sent_ = 0;
  bool witnessed_;
  bool passed_ = false;
};

}  // namespace pgsluice
