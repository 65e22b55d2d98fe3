// Telling a server that continues the checkpoint's history from one that does not.

#include "pipeline/continuity.h"

#include "checks.h"

namespace pgsluice::test {
namespace {

// The last transaction committed at 0x500, and idle progress has taken the checkpoint to 0x800.
struct Resuming {
  Resuming() {
    head.source = server.source = {1, "s"};
    head.timeline = server.timeline = 1;
    head.mark = mark;
    server.wal_end = 0x1000;
    slot.confirmed = 0x400;
  }

  Mark resume() const {
    check_slot(head, server, slot);
    return resume_mark(head, server, slot, last_sent);
  }
  std::string gap() const {
    return refusal(ErrorKind::gap, [&] { resume(); });
  }
  void fork_at(Lsn lsn) {
    server.timeline = 2;
    server.forks = {{1, lsn}};
  }

  const Commit witness{0x500, 70, 1234};
  const Mark mark{Position::progress(0x800), witness};
  CheckpointHead head;
  Server server;
  Slot slot;
  std::optional<Position> last_sent;
};

TEST_CASE_FIXTURE(Resuming, "continuity: the slot may be at the checkpoint, but not past it") {
  slot.confirmed = 0x800;
  CHECK(resume() == mark);
  slot.confirmed = 0x801;
  for (const char* part : {"slot is ahead", "0/800:0/0:0", "0/801", "adopt --accept-gap"}) {
    CHECK_HAS(gap(), part);
  }
}

TEST_CASE_FIXTURE(Resuming, "continuity: a checkpoint with no position starts at the slot") {
  head.mark.reset();
  CHECK(resume().position == Position::progress(0x400));
}

TEST_CASE_FIXTURE(Resuming, "continuity: a lost slot or another cluster is a gap") {
  CHECK_HAS(refusal(ErrorKind::gap, [&] { check_slot(head, server, {}); }), "no longer exists");
  slot.invalidated = true;
  CHECK_HAS(gap(), "invalidated");
  server.source.system_id = 2;
  CHECK_HAS(gap(), "another cluster");
}

TEST_CASE_FIXTURE(Resuming,
                  "continuity: short WAL is a gap on a primary, and a wait on a standby") {
  server.wal_end = 0x7ff;
  CHECK_HAS(gap(), "restored from an older copy");
  server.standby = true;
  CHECK_HAS(refusal(ErrorKind::transient, [&] { resume(); }), "standby is behind");
}

TEST_CASE_FIXTURE(Resuming, "continuity: a fork is a gap only if delivered changes were lost") {
  fork_at(0x900);
  CHECK(resume() == mark);
  fork_at(0x600);
  CHECK(resume().position == Position::progress(0x600));
  last_sent = Position{0x880, 0x870, 0};
  CHECK_HAS(gap(), "forked at 0/600");
  last_sent.reset();
  fork_at(0x500);
  CHECK_HAS(gap(), "forked at 0/500");
  server.forks.clear();
  CHECK_HAS(gap(), "not in the history");
}

TEST_CASE_FIXTURE(Resuming, "continuity: a standby may have changed timeline while it was read") {
  fork_at(0x300);
  CHECK_HAS(gap(), "forked");
  head.from_standby = true;
  CHECK(resume() == mark);
}

TEST_CASE_FIXTURE(Resuming, "continuity: a replay passes once it has shown the same history") {
  ReplayCheck check(mark, slot);
  CHECK(check.accepts({0x450, 69, 1}));
  CHECK(check.accepts(witness));
  CHECK(check.accepts_progress(0x7ff));
  CHECK_FALSE(check.passed());
  CHECK(check.accepts({0x800, 71, 2}));
  CHECK(check.passed());
}

TEST_CASE_FIXTURE(Resuming, "continuity: a replay with another, no or an extra commit fails") {
  CHECK_FALSE(ReplayCheck(mark, slot).accepts({0x500, 70, 1235}));
  CHECK_FALSE(ReplayCheck(mark, slot).accepts({0x900, 71, 2}));
  CHECK_FALSE(ReplayCheck(mark, slot).accepts_progress(0x501));
  slot.confirmed = 0x600;
  CHECK(ReplayCheck(mark, slot).accepts({0x900, 71, 2}));
  CHECK_FALSE(ReplayCheck(mark, slot).accepts({0x700, 71, 2}));
}

TEST_CASE_FIXTURE(Resuming, "continuity: commits that read-back found must come again") {
  slot.confirmed = 0x800;
  const std::vector<Lsn> sent{0x900, 0xa00};
  ReplayCheck check(mark, slot, sent);
  CHECK(check.accepts({0x900, 71, 2}));
  CHECK(check.accepts({0x900, 71, 2}));
  CHECK(check.accepts_progress(0xa00));
  CHECK(check.accepts({0xa00, 72, 3}));
  CHECK(check.accepts_progress(0xb00));

  CHECK_FALSE(ReplayCheck(mark, slot, sent).accepts({0x908, 71, 2}));
  CHECK_FALSE(ReplayCheck(mark, slot, sent).accepts_progress(0x908));
}

}  // namespace
}  // namespace pgsluice::test
