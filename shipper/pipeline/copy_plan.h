// Decides which tables are to be copied, and records that in the checkpoint.
#pragma once

#include <map>
#include <optional>

#include "pipeline/checkpointer.h"
#include "source/tables.h"

namespace pgsluice {

class CopyPlan {
 public:
  // Takes the first survey, so that what it plans is known before any change is handled.
  CopyPlan(Session& session, Checkpointer& checkpointer, Tables& tables);

  // Looks for new tables and for requests, when each is due.
  void tend();
  uint64_t estimated_rows(const TableName& table) const;

 private:
  void survey();
  bool needs_copy(const IncludedTable& table, const std::optional<Copy>& copy,
                  bool same_filter) const;
  void plan_attached(const IncludedTable& table, const Copy& last);
  std::string accept(const CopyRequest& request);
  void plan(const IncludedTable& table, Copy copy);

  Session& session_;
  Checkpointer& checkpointer_;
  Tables& tables_;
  bool copies_all_;
  std::map<TableName, IncludedTable> included_;
  Instant survey_at_;
  Instant requests_at_;
};

}  // namespace pgsluice
