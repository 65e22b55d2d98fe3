// What a DBA runs once, so that a role can stream some tables.
#pragma once

#include <string>

#include "config/config.h"

namespace pgsluice {

struct Login {
  std::string user;
  std::string password;
  std::string database;
};

// As far as the settings give it. Throws a configuration Error for a malformed URL.
Login login_of(const DbConfig& config);

// A script for psql, which can be run again. It holds the password only as a SCRAM verifier.
// Nothing is asked of the server. The names must have no line breaks.
std::string setup_sql(const Login& login, const Names& patterns);

}  // namespace pgsluice
