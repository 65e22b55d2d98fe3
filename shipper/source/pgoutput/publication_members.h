// Which tables a publication has, by the catalog.
#pragma once

#include <map>
#include <string>

#include "source/postgres/connection.h"

namespace pgsluice {

struct PublicationMember {
  std::string sql_name;
  uint32_t joined_oid = 0;  // That of its entry in the publication, if it is listed by name.
  bool whole = true;        // No row filter or column list.
};

// By OID, the tables that changes are sent as. `all_listed` adds the partitions that are listed
// but sent as an ancestor.
std::map<uint32_t, PublicationMember> members_of(Connection& connection,
                                                 const std::string& publication, bool all_listed);

}  // namespace pgsluice
