#include "pipeline/continuity.h"

#include <fmt/core.h>

namespace pgsluice {

Error gap_error(std::string_view cause, const CheckpointHead& head,
                const std::optional<Slot>& slot) {
  return {ErrorKind::gap,
          fmt::format("possible gap: {}. The checkpoint is at {}; the slot \"{}\" is at {}", cause,
                      head.mark ? format_position(head.mark->position) : "no position",
                      head.source.slot, slot ? format_lsn(slot->confirmed) : "no position"),
          "If this is the wrong server or slot, correct [db] or [slot]. Otherwise Kafka no longer "
          "matches the database: run pgsluice adopt --accept-gap, start the shipper, and then "
          "reload the consumers' data from the tables."};
}

Error no_checkpoint_error(const Server& server, const Slot& slot, std::string_view topic_prefix) {
  return {ErrorKind::gap,
          fmt::format(R"(the slot "{}" is at {} but has no checkpoint under the topic prefix )"
                      R"("{}", so it may belong to another reader)",
                      server.source.slot, format_lsn(slot.confirmed), topic_prefix),
          "Check slot.name, kafka.topic_prefix and kafka.brokers. To stream from where this "
          "slot is, run pgsluice adopt."};
}

void check_slot(const CheckpointHead& head, const Server& server, const std::optional<Slot>& slot) {
  if (head.source != server.source) {
    throw gap_error(fmt::format("the checkpoint belongs to another cluster (system identifier {}, "
                                "and this one has {})",
                                head.source.system_id, server.source.system_id),
                    head, slot);
  }
  if (!slot) throw gap_error("the slot no longer exists", head, slot);
  if (slot->invalidated) {
    throw gap_error(
        "the server has invalidated the slot and removed what it had yet to send (see "
        "max_slot_wal_keep_size)",
        head, slot);
  }
  if (head.diverged) {
    throw gap_error(
        "the server sends other transactions than were delivered, so it has been "
        "restored from an older copy",
        head, slot);
  }
}

Mark resume_mark(const CheckpointHead& head, const Server& server, const Slot& slot,
                 const std::optional<Position>& last_sent) {
  if (!head.mark) return Mark::starting_at(slot.confirmed);
  Mark mark = *head.mark;
  const Lsn last_commit = std::max(mark.witness.lsn, last_sent.value_or(Position()).commit_lsn);

  if (head.timeline != server.timeline) {
    const auto fork = server.forks.find(head.timeline);
    if (fork == server.forks.end()) {
      throw gap_error(fmt::format("the checkpoint's timeline {} is not in the history of the "
                                  "server's timeline {}",
                                  head.timeline, server.timeline),
                      head, slot);
    }
    const bool followed = head.from_standby && slot.confirmed >= fork->second;
    if (!followed && last_commit >= fork->second) {
      throw gap_error(fmt::format("the server's timeline {} forked at {}, before changes that were "
                                  "delivered from timeline {}",
                                  server.timeline, format_lsn(fork->second), head.timeline),
                      head, slot);
    }
    // What was lost with the old timeline held no change, so nothing is lost by going back.
    if (!followed) mark.position = std::min(mark.position, Position::progress(fork->second));
  }

  if (std::max(mark.position.commit_lsn, last_commit) > server.wal_end) {
    const std::string cause = fmt::format("the server's WAL ends at {}, before what was delivered",
                                          format_lsn(server.wal_end));
    if (server.standby) throw Error(ErrorKind::transient, "the standby is behind: " + cause);
    throw gap_error(cause + ", so it has been restored from an older copy", head, slot);
  }
  if (slot.confirmed > mark.position.commit_lsn) {
    throw gap_error(
        "the slot is ahead of the checkpoint, so it has been recreated, advanced or "
        "read by something else",
        head, slot);
  }
  return mark;
}

bool ReplayCheck::accepts(const Commit& commit) {
  if (skips_sent(commit.lsn)) return false;
  if (skips_sent(commit.lsn + 1)) ++next_sent_;
  if (passed_ || commit.lsn < mark_.witness.lsn) return true;
  if (commit.lsn == mark_.witness.lsn) {
    passed_ = commit.lsn == mark_.position.commit_lsn && commit == mark_.witness;
    return witnessed_ = commit == mark_.witness;
  }
  // There was no transaction between the witness and the checkpoint.
  return passed_ = witnessed_ && commit.lsn >= mark_.position.commit_lsn;
}

bool ReplayCheck::accepts_progress(Lsn lsn) {
  if (skips_sent(lsn)) return false;
  if (passed_ || lsn <= mark_.witness.lsn) return true;
  passed_ = witnessed_ && lsn >= mark_.position.commit_lsn;
  return witnessed_;
}

}  // namespace pgsluice
