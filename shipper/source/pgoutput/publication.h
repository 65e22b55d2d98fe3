// The publication that pgoutput reads: one that the shipper keeps in step, or a DBA's.
//
// A publication can make the application's own UPDATE and DELETE fail. So the shipper's has no
// column lists, and never takes a table with no replica identity.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "source/pgoutput/publication_members.h"
#include "source/postgres/captured.h"
#include "source/postgres/reconnecting.h"

namespace pgsluice {

class Publication {
 public:
  Publication(const Config& config, const TableFilter& filter, Reconnecting& sql);

  const std::string& name() const { return name_; }
  // Throws a configuration Error unless it carries every included table afterwards.
  void prepare(bool slot_exists);
  // As Protocol::carry. What it cannot carry is logged.
  void carry(std::vector<CapturedTable>& tables);
  // Logs each published table that has lost its replica identity. It is much cheaper than carry().
  void watch_identities();

  // What prepare() would do, without doing it.
  struct Plan {
    bool is_new = false;
    std::vector<Error> problems;
    std::vector<CapturedTable> additions;
    std::string sql;  // Creates it or adds them. Empty if there is nothing to do.
  };
  Plan plan(const std::vector<CapturedTable>& tables, bool slot_exists);

  // Whose it is: one that the shipper made for this slot is `ours`.
  enum class Owner { nobody, ours, dba };
  Owner owner();
  void drop();

 private:
  using Member = PublicationMember;
  using Parts = std::vector<const CapturedTable*>;

  void bring_in_step(std::vector<CapturedTable>& tables, bool strict);
  static std::map<uint32_t, Parts> wanted_of(const std::vector<CapturedTable>& tables);
  std::string addition_sql(const Names& additions, bool is_new) const;
  Error missing() const;
  bool exists();
  Error no_identity(const TableName& table);
  void report(const Error& problem, bool is_member);
  std::optional<Error> problem_of(const Parts& parts, const Member* member, bool generated);
  std::set<uint32_t> tables_with_generated_columns();
  void alter(const std::string& sql);

  const Config& config_;
  const TableFilter& filter_;
  Reconnecting& sql_;
  std::string name_;
  std::string sql_name_;
  bool ours_ = false;
  bool publishes_all_ = true;
  std::vector<uint32_t> published_;  // Tables and partitions that hold rows.
  std::set<std::string> reported_;
};

}  // namespace pgsluice
