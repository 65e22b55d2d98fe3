// A fast home for the checkpoint, with one owner at a time.
#pragma once

#include "checkpoint/entries.h"

namespace pgsluice {

class Store {
 public:
  virtual ~Store() = default;

  // Becomes the owner and returns what is stored, in one step.
  virtual Entries claim() = 0;
  // Writes all or nothing. Throws a transient Error if there is a new owner, or if the store has
  // lost an earlier write.
  virtual void save(const Entries& changed) = 0;
};

}  // namespace pgsluice
