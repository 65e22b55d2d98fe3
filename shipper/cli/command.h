// A command as data: its name, its arguments and what it does.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/config.h"

namespace pgsluice {

struct Argument {
  enum class Count { optional, required, any };

  std::string name;        // "--where", or "TABLE" for one that is known by its place.
  std::string value_name;  // Empty for a flag.
  std::string help;
  Count count = Count::optional;
};

// What was typed after the command's name.
struct Invocation {
  std::string config_file = "/etc/pgsluice/pgsluice.toml";
  std::map<std::string, Names> given;

  bool has(const std::string& argument) const { return given.contains(argument); }
  Names values(const std::string& argument) const {
    return has(argument) ? given.at(argument) : Names();
  }
  std::string value(const std::string& argument) const {
    return has(argument) ? given.at(argument).back() : "";
  }
  // From 1 to `max`, or a configuration Error.
  int32_t count(const std::string& option, int32_t unless_given, int32_t max) const;

  // Reads the file and the environment, and sets up the log as they ask.
  Config config() const;
};

struct Command {
  std::string name;
  std::string help;
  std::vector<Argument> arguments;
  void (*run)(const Invocation&) = nullptr;  // Fails by throwing an Error.
};

}  // namespace pgsluice
