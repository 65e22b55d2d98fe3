// Patterns that users write, and the checkpoints and identities that the shipper reads back.
#include "base/text.h"
#include "checkpoint/entries.h"
#include "source/postgres/patterns.h"
#include "target.h"
#include "transform/topic_routes.h"

namespace pgsluice::fuzz {
namespace {

// A pattern, a name and a route, each on its line.
void run_patterns(std::string_view input) {
  const std::string pattern(take_until(input, '\n'));
  const std::string name(take_until(input, '\n'));
  like_of(pattern);
  anchored(pattern);
  split_list_option(pattern);
  require(split_list_option(in_quotes(pattern, '"') + ", " + in_quotes(name, '"')) ==
              Names{pattern, name},
          "quotes keep a list's items whole");

  std::string escaped;
  for (const char c : name) escaped += {'\\', c};
  require(Regex::of_pattern("", escaped).matches(name), "an escaped name matches itself");
  Regex::of_pattern("", pattern).matches(name);
  TopicRoutes({std::string(input)}).apply(name);
}

// A name and a value on each line.
void run_checkpoint(std::string_view input) {
  Entries entries;
  while (!input.empty()) {
    std::string_view line = take_until(input, '\n');
    const std::string_view name = take_until(line, '\t');
    add_from_log(entries, Entry(name, line));
  }
  if (const auto checkpoint = decode(entries)) {
    const Entries written = encode(*checkpoint);
    require(encode(decode(written).value()) == written, "what is written reads back");
  }
}

std::string checkpoint_seed() {
  Checkpoint seed;
  seed.head.mark = Mark::starting_at(9);
  seed.head.stuck = Position{9, 8, 7};
  seed.head.table_filter = "digest";
  seed.read_from["topic"] = {0, 5};
  Copy& copy = seed.tables[{"public", "t"}].copy.emplace();
  copy.through = CopyCursor{1, "id", {"7"}};
  copy.covers.emplace("10:20:12,14");
  std::string text;
  for (const auto& [name, value] : encode(seed)) text.append(name + '\t').append(value + '\n');
  return text;
}

void run_identity(std::string_view input) {
  const IdentityFormat format({7, "slot"});
  if (const auto identity = format.parse(input)) {
    Buffer written;
    format.append(written, *identity);
    require(format.parse(written.view()) == identity, "what is written reads back");
  }
}

}  // namespace

Target patterns() {
  return {
      run_patterns,
      {"public.a\\*?*\npublic.a*b\n(.*)\\.(?P<t>.*) -> $1_${t}", "re:(?i)t_[0-9]+\nT_1\na -> b"}};
}

Target checkpoint() { return {run_checkpoint, {checkpoint_seed()}}; }

Target identity() {
  return {run_identity, {"1;7;slot;0/1A:0/19:0;r0", R"(1;7;slot;copy:abc;r0;{"id":1})"}};
}

}  // namespace pgsluice::fuzz
