// Takes one change all the way to the outbox, or to the dead-letter topic.
#pragma once

#include "pipeline/checkpointer.h"
#include "pipeline/composer.h"

namespace pgsluice {

// "table public.t at position ...", for messages.
std::string describe(const Change& change);

class Courier {
 public:
  // `script` may be null.
  Courier(Session& session, Checkpointer& checkpointer, Script* script)
      : session_(session), checkpointer_(checkpointer), composer_(session, script) {}

  void set_time(WallTime now) { composer_.set_time(now); }
  // Throws, with nothing of the change sent, if it cannot be delivered.
  void deliver(const Change& change);

 private:
  const Drafts& compose(const Change& change);
  void send(const Drafts& drafts);

  Session& session_;
  Checkpointer& checkpointer_;
  Composer composer_;
};

}  // namespace pgsluice
