// Applies [columns] to a change before anything else sees it: other keys, and masks.
#pragma once

#include <vector>

#include "config/config.h"
#include "model/query.h"
#include "transform/mask.h"

namespace pgsluice {

class ColumnRules {
 public:
  // `query` finds a table's ancestors and replica identity.
  ColumnRules(const Config& config, Query query);

  // The change itself, or one that lasts until the next call. Throws a configuration Error if the
  // rules would merge rows or lose deletes.
  const Change& apply(const Change& change) { return has_rules_ ? rewrite(change) : change; }

 private:
  struct Masked {
    size_t column = 0;
    Mask* mask = nullptr;
    bool in_key = false;
  };

  struct Plan {
    Table table;
    std::vector<Masked> masked;
  };

  struct MaskedRow {
    Row row;
    std::vector<Value> values;
    std::vector<Slice> slices;
    Buffer bytes;
  };

  const Change& rewrite(const Change& change);
  Plan plan_for(const Table& table);
  bool replace_key(Table& table, const Names& names) const;
  void take_debezium_key(Table& table) const;
  std::optional<std::string> logs_too_little(const Table& table,
                                             const std::vector<size_t>& key) const;
  static const Row* mask(const Row* row, const Table& table, const Plan& plan, MaskedRow& into);

  Patterns key_;
  std::vector<Mask> masks_;
  bool keys_as_debezium_;
  bool has_rules_;
  Query query_;
  Change change_;
  MaskedRow before_;
  MaskedRow after_;
};

}  // namespace pgsluice
