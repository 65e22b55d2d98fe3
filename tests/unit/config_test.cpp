// Loading the configuration from files and the environment.

#include <fmt/core.h>

#include "base/file.h"
#include "base/text.h"
#include "checks.h"
#include "config/load.h"
#include "config/settings.h"
#include "temporary_folder.h"

namespace pgsluice::test {
namespace {

struct Files : TemporaryFolder {
  // The required settings come from the weaker prefix, so a file has only what its test is about.
  Config load(const std::string& text, Options environment = {}) const {
    environment.insert({{"GBZ_TABLES_INCLUDE", "public.*"},
                        {"GBZ_KAFKA_TOPIC_PREFIX", "shop"},
                        {"GBZ_SNAPSHOT_MODE", "never"}});
    return load_config(write("main.toml", text), environment);
  }

  std::string problem(const std::string& text, const Options& environment = {}) const {
    return refusal(ErrorKind::configuration, [&] { load(text, environment); });
  }
};

TEST_CASE_FIXTURE(Files, "config: Redis is used only if a file or a variable names it") {
  CHECK_FALSE(load("").redis.enabled);
  CHECK(load("[redis]").redis.enabled);
  CHECK(load("[redis]").redis.port == 6379);
  CHECK(load("", {{"PGSLUICE_REDIS_HOST", "cache"}}).redis.enabled);
}

TEST_CASE_FIXTURE(Files, "config: includes, then GBZ_, then PGSLUICE_ override the file") {
  write("conf/more.toml", "[db]\nuser = 'included'\npassword = 'included'\ndbname = 'included'");
  const Config config = load(
      "include = ['conf/more.toml']\n[db]\nsslmode = 'file'\nuser = 'file'\npassword = 'file'",
      {{"GBZ_DB_PASSWORD", "gbz"}, {"GBZ_DB_DBNAME", "gbz"}, {"PGSLUICE_DB_DBNAME", "pgsluice"}});
  CHECK(config.db.sslmode == "file");
  CHECK(config.db.user == "included");
  CHECK(config.db.password == "gbz");
  CHECK(config.db.dbname == "pgsluice");
}

TEST_CASE_FIXTURE(Files, "config: a script's path is relative to the file that names it") {
  write("conf/more.toml", "script.name = 'route.lua'");
  CHECK(load("include = ['conf/more.toml']").script.name == path() + "/conf/route.lua");
  CHECK(load("script.name = '/opt/route.lua'").script.name == "/opt/route.lua");
}

TEST_CASE_FIXTURE(Files, "config: an include must exist, and cannot include") {
  CHECK_HAS(problem("include = ['absent.toml']"), "absent.toml: No such file");
  CHECK_HAS(problem("include = ['main.toml']"), "cannot include others");
  write("more.toml", "\n[db]\nusr = 'x'");
  CHECK_HAS(problem("include = ['more.toml']"), "more.toml:3: unknown key db.usr");
}

TEST_CASE_FIXTURE(Files, "config: variables give flags, numbers, lists and options") {
  const Config config = load("", {{"PGSLUICE_SYNCSTATUS", "TRUE"},
                                  {"PGSLUICE_KAFKA_WINDOW_MB", "3"},
                                  {"PGSLUICE_KAFKA_BROKERS", "[::1]:9092, b:9092"},
                                  {"PGSLUICE_TABLES_INCLUDE", "re:a{1,2}"},
                                  {"PGSLUICE_TABLES_EXCLUDE", R"(["a,b", "c"])"},
                                  {"PGSLUICE_KAFKA_OPTIONS_LINGER_MS", "5"},
                                  {"PGSLUICE_SLOT_OPTIONS_HASH_COLUMNS", "s.t.c"},
                                  {"PGSLUICE_PORT", "tcp://10.0.0.1:9387"}});
  CHECK(config.syncstatus);
  CHECK(config.kafka.window_mb == 3);
  CHECK(config.kafka.brokers == Names{"[::1]:9092", "b:9092"});
  CHECK(config.tables.include == Names{"re:a{1,2}"});
  CHECK(config.tables.exclude == Names{"a,b", "c"});
  CHECK(config.kafka.options == Options{{"linger.ms", "5"}});
  CHECK(config.slot.options == Options{{"hash-columns", "s.t.c"}});
}

TEST_CASE_FIXTURE(Files, "config: options may be dotted or quoted, and of any plain type") {
  CHECK(load("[kafka.options]\nlinger.ms = 5\n'a.b' = true").kafka.options ==
        Options{{"linger.ms", "5"}, {"a.b", "true"}});
}

TEST_CASE_FIXTURE(Files, "config: a variable keeps the type of the extra that it overrides") {
  const Extra::Members extra =
      load("[script.extra]\nLimit = 1\nzip = 'x'",
           {{"PGSLUICE_SCRIPT_EXTRA_LIMIT", "20"}, {"PGSLUICE_SCRIPT_EXTRA_ZIP", "01234"}})
          .script.extra;
  REQUIRE(extra.size() == 2);
  CHECK(extra[0].name == "Limit");
  CHECK(std::get<int64_t>(extra[0].value) == 20);
  CHECK(std::get<std::string>(extra[1].value) == "01234");
}

TEST_CASE_FIXTURE(Files, "config: a mistake is named with its place and its fix") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[db]\nhots = 'x'", "main.toml:2: unknown key db.hots\nhint: Did you mean db.host?"},
      {"[kafak]\nbrokers = 'x'", "Did you mean kafka.brokers?"},
      {"[db]\ntopic_prefix = 'x'", "Did you mean kafka.topic_prefix?"},
      {"[db]\nsyncstatus = true", "It goes above the first [section]."},
      {"redis = 'localhost'", "Write it as a section: [redis]."},
      {"\nsyncstatus = 'true'", "main.toml:2: syncstatus: expected true or false"},
      {"redis.port = '6379'", "redis.port: expected a number"},
      {"redis.port = 65536", "a whole number from 1 to 65535"},
      {"db.password = 1234", "db.password: expected text"},
      {R"(db.password = "a\u0000b")", "without a zero character"},
      {"output.envelope = 'Flat'", R"(expected "debezium" or "flat" or "unwrapped", found "Flat")"},
      {"slot.name = 'My-Slot'", "not a valid slot name"},
      {"dead_letter.topic = 'dead letters'", "dead_letter.topic"},
      {"script.name = 'a'\nscript.body = 'b'", "both set"},
      {"db:\n  host: x\n", "looks like YAML"},
      {"{\n", "looks like YAML or JSON"},
      {"# a: b\r[db]\r", "bare carriage return"},
      {"```toml\n[db]\n```", "backticks"},
      {"db.user\u00a0= 'x'", "no-break space"},
      {"---\n", "looks like YAML"}};
  for (const auto& [text, words] : cases) CHECK_HAS(problem(text), words);
  CHECK_HAS(problem("", {{"GBZ_REDIS_PORT", "x"}}),
            "environment variable GBZ_REDIS_PORT: expected");
  CHECK_HAS(problem("", {{"PGSLUICE_TABLES_INCLUDE", ""}}), "tables.include is required");
}

TEST_CASE_FIXTURE(Files, "config: a mistyped password is not repeated in the message") {
  for (const char* value : {"hunter2", "\"hunter2", "truehunter2", "'a' hunter2", "nahunter2"}) {
    const std::string message = problem(fmt::format("[db]\npassword = {}\n", value));
    CHECK_HAS(message, "main.toml:2:");
    CHECK_MESSAGE(!message.contains("hun"), message);
  }
}

TEST_CASE_FIXTURE(Files, "config: a file saved on Windows is read, unless it is UTF-16") {
  CHECK(load("\xef\xbb\xbf[db]\r\nuser = 'cdc'\r\n").db.user == "cdc");
  CHECK_HAS(problem(std::string("\xff\xfe[\0d\0", 6)), "Save it as UTF-8");
}

TEST_CASE_FIXTURE(Files, "config: a text setting can come from a file") {
  const std::string secret = write("conf/db.secret", "\xef\xbb\xbf two words \r\n");
  write("conf/more.toml", "db.password_file = 'db.secret'");
  CHECK(load("include = ['conf/more.toml']\ndb.password = 'old'").db.password == " two words ");
  const Config config = load("", {{"PGSLUICE_REDIS_PASSWORD_FILE", secret}});
  CHECK(config.redis.password == " two words ");
  CHECK(config.redis.enabled);

  write("empty", "\n");
  CHECK_HAS(problem("db.password_file = 'empty'"), "empty is empty");
  CHECK_HAS(problem("\ndb.url_file = 'absent'"), "main.toml:2: db.url_file: cannot read");
  CHECK_HAS(problem("[db]\npassword = 'a'\npassword_file = 'conf/db.secret'"),
            "db.password is set too");
}

TEST_CASE_FIXTURE(Files, "config: a login that is incomplete or would leak is refused") {
  const std::string plain = "[kafka]\nsasl = 'PLAIN'\nuser = 'u'\npassword = 'p'\n";
  const std::string unencrypted = "options.security.protocol = 'SASL_PLAINTEXT'\n";
  CHECK(load(plain + "tls = true").kafka.sasl == Sasl::plain);
  CHECK(load(plain + unencrypted).kafka.sasl == Sasl::plain);
  const std::vector<std::pair<std::string, std::string>> cases{
      {plain, "would send the password unencrypted"},
      {plain + unencrypted + "tls = true", "would turn off kafka.tls"},
      {"kafka.user = 'u'", "need kafka.sasl"},
      {"kafka.sasl = 'SCRAM-SHA-256'", "needs kafka.user"},
      {"kafka.tls_key_file = 'k'", "go together"},
      {"redis.tls_cert_file = 'c'", "go together"},
      {"redis.sentinels = 'a:1'", "go together"},
      {"redis.socket = '/s'\nredis.tls = true", "cannot be used with TLS"},
      {"redis.socket = '/" + std::string(107, 's') + "'", "too long"}};
  for (const auto& [text, words] : cases) CHECK_HAS(problem(text), words);
}

TEST_CASE_FIXTURE(Files, "config: the sample is valid with all of its settings switched on") {
  const std::string sample = read_text_file(PROJECT_FOLDER "/packaging/pgsluice.toml");
  CHECK_FALSE(load(sample).redis.enabled);
  std::string text;
  for (std::string_view rest = sample; !rest.empty(); text += '\n') {
    const std::string_view line = take_until(rest, '\n');
    text += line.substr(line.starts_with('#') && !line.starts_with("# ") ? 1 : 0);
  }
  write("db.secret", "one");
  write("kafka.secret", "two");
  const Config config = load(text);
  CHECK(config.kafka.password == "two");
  CHECK(config.redis.enabled);
}

TEST_CASE("config: the manual lists every setting") {
  const std::string manual = read_text_file(PROJECT_FOLDER "/docs/configuration.md");
  Config config;
  for (const Setting& setting : settings_of(config)) {
    CHECK_MESSAGE(manual.find(fmt::format("`{}`", setting.name)) != std::string::npos,
                  "docs/configuration.md lacks ", setting.name);
  }
}

}  // namespace
}  // namespace pgsluice::test
