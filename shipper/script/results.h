// Reads what Process returned, and refuses any other shape.
#pragma once

#include <vector>

#include "model/verdict.h"
#include "script/arguments.h"

namespace pgsluice {

class Results {
 public:
  Results(const LuaState& state, const Arguments& arguments)
      : state_(state), arguments_(arguments) {}

  // From the two values at `first` and after it, which must stay on the stack while it is used.
  Verdict read(const Change& change, int first);

 private:
  void read_destinations(int table);
  int32_t read_partition(std::string_view topic);
  void read_edits(const Change& change, int table);
  Edit& add_edit(const Table& table, std::string_view name);
  void read_value(Edit& edit, const Change& change);
  void read_string(Edit& edit, const Change& change);

  const LuaState& state_;
  const Arguments& arguments_;
  std::vector<Destination> destinations_;
  std::vector<Edit> edits_;  // Reused, so only the first edit_count_ are current.
  size_t edit_count_ = 0;
};

}  // namespace pgsluice
