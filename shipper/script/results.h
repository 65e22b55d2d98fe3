// Reads what Process returned, and refuses any other shape.
#pragma once

#include <vector>

#include "model/verdict.h"
#include "script/json.h"

namespace pgsluice {

class Results {
 public:
  Results(const LuaState& state, const Arguments& arguments, LuaJsonWriter& json)
      : state_(state), arguments_(arguments), json_(json) {}

  // From the three values from `first` on, which must stay on the stack while it is used.
  Verdict read(const Change& change, int first);

 private:
  void read_destinations(int table);
  int32_t read_partition(std::string_view topic);
  void read_edits(const Change& change, int table);
  Edit& add_edit(const Table& table, std::string_view name);
  void read_value(Edit& edit, const Change& change);
  void read_string(Edit& edit, const Change& change);
  void read_record(int table, Verdict& verdict);
  void read_headers(int table);
  // The bytes for the value on top of the stack, which last until the next call. Empty for NULL.
  std::optional<std::string_view> read_bytes();

  const LuaState& state_;
  const Arguments& arguments_;
  LuaJsonWriter& json_;
  std::vector<Destination> destinations_;
  std::vector<Edit> edits_;  // Reused, so only the first edit_count_ are current.
  size_t edit_count_ = 0;
  Buffer key_;
  Buffer value_;
  Buffer headers_;
  std::vector<std::string_view> header_names_;
};

}  // namespace pgsluice
