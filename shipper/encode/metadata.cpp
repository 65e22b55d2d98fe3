#include "encode/metadata.h"

#include <utility>

#include "base/text.h"

namespace pgsluice {
namespace {

using Kind = Schema::Kind;

Schema maybe(std::string_view name, Kind kind) { return nullable(field(name, kind)); }

Schema snapshot_schema() {
  Schema schema = nullable(named(Kind::string, "io.debezium.data.Enum"));
  schema.parameters = {
      {"allowed",
       "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental"}};
  schema.default_value = std::string("false");
  return field("snapshot", schema);
}

}  // namespace

char letter_of(const Change& change) {
  return change.op == Op::insert && change.copied != Copied::no
             ? 'r'
             : "cudtm"[std::to_underlying(change.op)];
}

std::string_view snapshot_word(Copied copied) {
  constexpr std::array<std::string_view, 4> words{"false", "first", "true", "last"};
  return words.at(std::to_underlying(copied));
}

void append_transaction_id(Buffer& out, const Commit& commit) {
  out.append_number(commit.xid);
  out.append(':');
  out.append_number(commit.lsn);
}

Metadata::Metadata(std::string name, std::string_view database)
    : name_(std::move(name)), database_(database) {
  set_time({});
}

const Schema& Metadata::source_schema() {
  static const Schema schema = field(
      "source",
      named(
          Kind::structure, "io.debezium.connector.postgresql.Source",
          {field("version", Kind::string), field("connector", Kind::string),
           field("name", Kind::string), field("ts_ms", Kind::int64), snapshot_schema(),
           field("db", Kind::string), maybe("sequence", Kind::string), maybe("ts_us", Kind::int64),
           maybe("ts_ns", Kind::int64), field("schema", Kind::string), field("table", Kind::string),
           maybe("txId", Kind::int64), maybe("lsn", Kind::int64), maybe("xmin", Kind::int64),
           maybe("origin", Kind::string), maybe("origin_lsn", Kind::int64)}));
  return schema;
}

const Schema& Metadata::transaction_schema() {
  static const Schema schema = field(
      "transaction", nullable(named(Kind::structure, "event.block",
                                    {field("id", Kind::string), field("total_order", Kind::int64),
                                     field("data_collection_order", Kind::int64)})));
  return schema;
}

const Schema& Metadata::ending_schema() {
  static const Schema schema = named(Kind::structure, "",
                                     {field("op", Kind::string), maybe("ts_ms", Kind::int64),
                                      maybe("ts_us", Kind::int64), maybe("ts_ns", Kind::int64)});
  return schema;
}

std::optional<Metadata::Reference> Metadata::find(std::string_view path) {
  const std::string_view block = !path.contains('.') ? "" : take_until(path, '.');
  // A bare ts_ms is the envelope's own.
  for (const auto& [schema, first] : {std::pair(&ending_schema(), first_of_ending),
                                      {&source_schema(), 0},
                                      {&transaction_schema(), first_of_transaction}}) {
    if (!block.empty() && block != schema->field) continue;
    for (size_t i = 0; i < schema->parts.size(); ++i) {
      if (schema->parts[i].field == path) return Reference{first + i, &schema->parts[i]};
    }
  }
  return std::nullopt;
}

void Metadata::set_time(WallTime now) {
  const int64_t ns = std::chrono::nanoseconds(now.time_since_epoch()).count();
  facts_[first_of_ending + 1] = ns / 1'000'000;
  facts_[first_of_ending + 2] = ns / 1000;
  facts_[first_of_ending + 3] = ns;
}

void Metadata::describe(const Event& event) {
  using namespace std::string_view_literals;
  const Change& change = event.change;
  const Commit& commit = *change.commit;
  const bool ordered = event.order.total != 0;
  texts_.clear();
  const Slice sequence = texts_.slice([&] {
    texts_.append(R"([")");
    texts_.append_number(commit.lsn);
    texts_.append(R"(",")");
    texts_.append_number(change.position.lsn);
    texts_.append(R"("])");
  });
  const Slice id = texts_.slice([&] {
    if (ordered) append_transaction_id(texts_, commit);
  });
  letter_ = letter_of(change);

  const auto only_if = [](bool holds, Fact fact) { return holds ? fact : Fact(); };
  const std::array<Fact, first_of_ending + 1> facts{
      std::string_view(PGSLUICE_VERSION),
      "postgresql"sv,
      name_,
      commit.time_us / 1000,
      snapshot_word(change.copied),
      database_,
      texts_.view(sequence),
      commit.time_us,
      commit.time_us * 1000,
      change.table->name.schema,
      change.table->name.name,
      only_if(change.copied == Copied::no && commit.xid != 0, int64_t{commit.xid}),
      static_cast<int64_t>(change.position.lsn),
      Fact(),
      Fact(),
      Fact(),
      only_if(ordered, texts_.view(id)),
      only_if(ordered, static_cast<int64_t>(event.order.total)),
      only_if(ordered, static_cast<int64_t>(event.order.in_table)),
      std::string_view(&letter_, 1)};
  std::copy(facts.begin(), facts.end(), facts_.begin());
}

Metadata::Fact Metadata::fact(const Reference& reference) const {
  const Fact& found = facts_.at(reference.fact);
  const auto* usual = std::get_if<std::string>(&reference.schema->default_value);
  return usual != nullptr && found == Fact(*usual) ? Fact() : found;
}

void Metadata::write_source(Writer& to) const {
  to.structure(source_schema(), [&] { write_fields(to, source_schema(), 0); });
}

void Metadata::write_transaction(Writer& to) const {
  const Schema& schema = transaction_schema();
  if (facts_[first_of_transaction].index() == 0) return to.null(schema);
  to.structure(schema, [&] { write_fields(to, schema, first_of_transaction); });
}

void Metadata::write_ending(Writer& to) const {
  write_fields(to, ending_schema(), first_of_ending);
}

void Metadata::write_fields(Writer& to, const Schema& schema, size_t first) const {
  for (const Schema& part : schema.parts) write_fact(to, part, facts_.at(first++));
}

void write_fact(Writer& to, const Schema& schema, const Metadata::Fact& fact) {
  if (const auto* number = std::get_if<int64_t>(&fact)) return to.integer(schema, *number);
  if (const auto* text = std::get_if<std::string_view>(&fact)) return to.text(schema, *text);
  to.null(schema);
}

}  // namespace pgsluice
