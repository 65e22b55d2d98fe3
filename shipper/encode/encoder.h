// Turns changes into the bytes of keys and values. Each call appends to `out`.
#pragma once

#include <string_view>

#include "base/buffer.h"
#include "base/clock.h"
#include "config/config.h"
#include "model/change.h"
#include "model/verdict.h"

namespace pgsluice {

class Encoder {
 public:
  virtual ~Encoder() = default;

  // The processing time that values show from now on.
  virtual void set_time(WallTime now) = 0;

  // False if the change has no key.
  virtual bool key(Buffer& out, const Change& change, Edits edits) = 0;
  virtual void value(Buffer& out, const Change& change, Edits edits) = 0;

  // The key of a record about a whole table.
  virtual void table_key(Buffer& out, const Table& table) = 0;
  // The same bytes for the same shape.
  virtual void description(Buffer& out, const Table& table) = 0;

  virtual void dead_letter_key(Buffer& out, const Change& change) = 0;
  virtual void dead_letter(Buffer& out, const Change& change, std::string_view cause,
                           DeadLetterContent content) = 0;
};

}  // namespace pgsluice
