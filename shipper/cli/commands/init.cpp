// pgsluice init
#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/file.h"
#include "base/json_text.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "config/load.h"
#include "config/validate.h"
#include "source/inspect/setup_sql.h"
#include "source/postgres/patterns.h"

namespace pgsluice {
namespace {

constexpr std::string_view layout =
    R"(# Written by pgsluice init. The manual's configuration page has every setting.

[db]
url = {url}

[slot]
name = {slot}

[tables]
include = [{tables}]

[kafka]
brokers = [{brokers}]
topic_prefix = {prefix}

# Without Redis the shipper uses Kafka transactions, and consumers must set
# isolation.level=read_committed. With it, every consumer sees each row once.
# [redis]
# host = "127.0.0.1"

# Metrics and health checks.
# [http]
# listen = "127.0.0.1:9387"
)";

void require(bool holds, const std::string& problem, std::string_view hint) {
  if (!holds) throw Error(ErrorKind::configuration, problem, hint);
}

Names items_of(const Invocation& invocation, const std::string& option) {
  Names items;
  for (const std::string& value : invocation.values(option)) {
    // A regular expression may hold commas.
    for (std::string& item : value.starts_with("re:") ? Names{value} : split_list_option(value)) {
      if (!item.empty()) items.push_back(std::move(item));
    }
  }
  require(!items.empty(), option + " is required", "pgsluice init --help lists the options.");
  return items;
}

// A JSON string is a TOML string too.
std::string toml_of(Names texts) {
  for (std::string& text : texts) {
    require(is_utf8(text) && on_one_line(text) == text,
            "an argument has a control character, or is not UTF-8",
            "Check its quoting in the shell.");
    text = json_string(text);
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

// The package's sample has none.
bool has_settings(const std::string& file) {
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored)) return false;
  const std::string text = read_text_file(file);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = trim(take_until(rest, '\n'));
    if (!line.empty() && !line.starts_with('#') && !line.starts_with('[')) return true;
  }
  return false;
}

// It may hold a password. Only its owner can read it, and the service's group if root wrote it.
void write_privately(const std::string& path, std::string_view text) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  const group* service = geteuid() == 0 ? getgrnam("pgsluice") : nullptr;
  const bool shared =
      service != nullptr && fchown(file, static_cast<uid_t>(-1), service->gr_gid) == 0;
  const bool written = file >= 0 && ftruncate(file, 0) == 0 &&
                       fchmod(file, shared ? 0640 : 0600) == 0 &&
                       write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  const std::string cause = std::generic_category().message(errno);
  if (file >= 0) close(file);
  require(written, fmt::format("cannot write {}: {}", path, cause),
          "Run it with sudo, or name another file with --config.");
}

void run_init(const Invocation& invocation) {
  Config config = default_config();
  config.db.url = invocation.value("--db");
  const Login login = login_of(config.db);
  require(!login.user.empty() && !login.database.empty(), "--db must name a role and a database",
          "Write postgresql://user:password@host:5432/dbname. The role need not exist yet.");
  require(on_one_line(login.user + login.database) == login.user + login.database,
          "--db names a role or database with a control character", "Check its percent-encoding.");
  if (invocation.has("--slot")) config.slot.name = invocation.value("--slot");
  config.kafka.brokers = items_of(invocation, "--brokers");
  config.kafka.topic_prefix =
      invocation.has("--prefix") ? invocation.value("--prefix") : login.database;
  for (const std::string& table : items_of(invocation, "--tables")) {
    const bool whole = table.starts_with("re:") || table.contains('.');
    config.tables.include.push_back(whole ? table : "public." + table);
  }
  try {
    validate(config);
  } catch (const Error& error) {
    throw error.within("check --prefix and --slot");
  }

  const std::string text = fmt::format(layout, fmt::arg("url", toml_of({config.db.url})),
                                       fmt::arg("slot", toml_of({config.slot.name})),
                                       fmt::arg("tables", toml_of(config.tables.include)),
                                       fmt::arg("brokers", toml_of(config.kafka.brokers)),
                                       fmt::arg("prefix", toml_of({config.kafka.topic_prefix})));
  const std::string& file = invocation.config_file;
  require(invocation.has("--force") || !has_settings(file), file + " already has settings",
          "Name another file with --config, or replace this one with --force.");
  std::error_code ignored;
  std::filesystem::create_directory(std::filesystem::path(file).parent_path(), ignored);
  write_privately(file, text);
  fmt::print("{}", setup_sql(login, config.tables.include));
  std::fflush(stdout);
  log::info("wrote {}; once a DBA has run the SQL, try pgsluice check", file);
}

}  // namespace

Command init_command() {
  using Count = Argument::Count;
  return {"init",
          "Write a configuration, and print the SQL for the DBA",
          {{"--db", "URL", "Such as postgresql://cdc:password@host/shop", Count::required},
           {"--brokers", "LIST", "Required. Kafka's bootstrap servers, as host:port", Count::any},
           {"--tables", "LIST", "Required. Names or patterns; one with no schema is in public",
            Count::any},
           {"--prefix", "NAME", "What topics' names start with; the database's name unless given"},
           {"--slot", "NAME", "The replication slot; pgsluice unless given"},
           {"--force", "", "Replace a file that has settings"}},
          run_init};
}

}  // namespace pgsluice
