// Arrays, hstore and pgvector's types.
#include <openssl/evp.h>

#include <array>
#include <tuple>

#include "base/bytes.h"
#include "base/json_text.h"
#include "base/text.h"
#include "encode/array_reader.h"
#include "encode/debezium/conversion.h"

namespace pgsluice {
namespace {

using Kind = Schema::Kind;

struct Elements {
  Type type;
  char delimiter;
  Conversion::Write write;
};

void write_array(Writer& to, const Schema& schema, std::string_view literal, const Elements& each) {
  static thread_local ArrayReader reader;
  static const Schema inner{Kind::array};
  ensure(literal.ends_with('}') && literal.contains('{'), "an array is in braces");
  literal.remove_prefix(literal.find('{'));  // Bounds come before it.
  if (literal.starts_with("{{") && to.encoding() != Encoding::json) {
    throw Error(ErrorKind::undeliverable, "an array of several dimensions does not fit its schema",
                R"(Exclude the column, set dead_letter.topic, or use encoding = "json".)");
  }
  size_t items = 0;
  if (to.encoding() == Encoding::avro)
    reader.read(literal, Type::text, each.delimiter, [](auto) {}, [&](auto) { ++items; });
  size_t depth = 0;
  reader.read(
      literal, each.type, each.delimiter,
      [&](ArrayReader::Mark mark) {
        if (mark == ArrayReader::open) to.open(depth++ == 0 ? schema : inner, items);
        if (mark == ArrayReader::close) to.close(inner);
      },
      [&](std::optional<std::string_view> element) {
        if (!element) return to.null(schema.parts[0]);
        each.write(to, schema.parts[0], *element);
      });
}

// As UUID.nameUUIDFromBytes.
std::array<char, 16> uuid_named(std::string_view name) {
  std::array<unsigned char, 16> md5{};
  ensure(EVP_Digest(name.data(), name.size(), md5.data(), nullptr, EVP_md5(), nullptr) == 1,
         "OpenSSL has MD5");
  md5[6] = (md5[6] & 0x0fU) | 0x30U;
  md5[8] = (md5[8] & 0x3fU) | 0x80U;
  return std::bit_cast<std::array<char, 16>>(md5);
}

Conversion::Write array_placeholder(const Column& column, const Conversion& element) {
  const Kind kind = element.schema.kind;
  const bool counts_days = column.element_type == Type::date && element.schema.name != connect_date;
  if ((column.element_type == Type::integer || counts_days) &&
      (kind == Kind::int32 || kind == Kind::int64)) {
    return [](Writer& to, const Schema& schema, std::string_view bytes) {
      to.nest(schema, bytes.size(), [&] {
        for (const char byte : bytes) to.integer(schema.parts[0], static_cast<int8_t>(byte));
      });
    };
  }
  if (column.element_type == Type::uuid) {
    return [write = element.write](Writer& to, const Schema& schema, std::string_view bytes) {
      const auto uuid = uuid_named(bytes);
      to.nest(schema, 1, [&] { write(to, schema.parts[0], {uuid.data(), uuid.size()}); });
    };
  }
  if (!element.write_placeholder) return {};
  return [write = element.write_placeholder](Writer& to, const Schema& schema,
                                             std::string_view bytes) {
    to.nest(schema, 1, [&] { write(to, schema.parts[0], bytes); });
  };
}

// An hstore's pairs, in the order that Debezium lists them.
class Pairs {
 public:
  void read(std::string_view text) {
    clear();
    while (!text.empty()) {
      text = trim(text);
      ensure(text.starts_with('"'), "an hstore's key is in quotes");
      const Slice key = texts_.slice([&] { take_quoted(text, texts_); });
      take_until(text, '>');
      std::optional<Slice> value;
      if (text.starts_with('"')) value = texts_.slice([&] { take_quoted(text, texts_); });
      take_until(text, ',');
      pairs_.push_back({0, pairs_.size(), key, value});
    }
    for (Pair& pair : pairs_)
      pair.bucket = hash_map_bucket(java_hash(texts_.view(pair.key)), pairs_.size());
    std::ranges::sort(pairs_, {},
                      [](const Pair& pair) { return std::pair(pair.bucket, pair.place); });
  }

  void hold(std::string_view key_and_value) {
    clear();
    const Slice both = texts_.slice([&] { texts_.append(key_and_value); });
    pairs_.push_back({0, 0, both, both});
  }

  void write(Writer& to, const Schema& schema) const {
    if (schema.kind == Kind::string) return to.text(schema, json());
    to.nest(schema, pairs_.size(), [&] {
      for (const Pair& pair : pairs_) {
        to.key(texts_.view(pair.key));
        if (pair.value) to.text(schema.parts[1], texts_.view(*pair.value));
        if (!pair.value) to.null(schema.parts[1]);
      }
    });
  }

 private:
  struct Pair {
    uint32_t bucket;
    size_t place;
    Slice key;
    std::optional<Slice> value;
  };

  void clear() {
    texts_.clear();
    pairs_.clear();
  }

  std::string_view json() const {
    Buffer& out = scratch<Pairs>();
    out.append('{');
    for (const Pair& pair : pairs_) {
      append_json_string(out, texts_.view(pair.key));
      out.append(pair.value ? ":" : ":null");
      if (pair.value) append_json_string(out, texts_.view(*pair.value));
      out.append(',');
    }
    close_object(out);
    return out.view();
  }

  Buffer texts_;
  std::vector<Pair> pairs_;
};

template <void (Pairs::*fill)(std::string_view)>
void write_pairs(Writer& to, const Schema& schema, std::string_view text) {
  static thread_local Pairs pairs;
  (pairs.*fill)(text);
  pairs.write(to, schema);
}

size_t count_items(std::string_view list) {
  return list.empty() ? 0 : static_cast<size_t>(std::ranges::count(list, ',')) + 1;
}

// "[1,2.5]"
void write_vector(Writer& to, const Schema& schema, std::string_view text) {
  std::string_view list = text.substr(1, text.size() - 2);
  to.nest(schema, count_items(list), [&] {
    while (!list.empty()) to.real(schema.parts[0], number_in<double>(take_until(list, ',')));
  });
}

// "{1:2.5,7:1}/9"
void write_sparse_vector(Writer& to, const Schema& schema, std::string_view text) {
  static thread_local std::vector<std::tuple<uint32_t, uint32_t, double>> entries;
  static const Schema entry{Kind::entry};
  std::string_view list = take_until(text, '}').substr(1);
  const auto dimensions = number_in<int64_t>(text.substr(1));
  if (dimensions > INT16_MAX && to.encoding() != Encoding::json) {
    throw Error(ErrorKind::undeliverable, "a sparsevec's schema has room for 32767 dimensions",
                R"(Exclude the column, or use encoding = "json".)");
  }
  const size_t count = count_items(list);
  entries.clear();
  while (!list.empty()) {
    const auto index = number_in<uint32_t>(take_until(list, ':'));
    entries.emplace_back(hash_map_bucket(index, count, count), index,
                         number_in<double>(take_until(list, ',')));
  }
  std::sort(entries.begin(), entries.end());
  const Schema& map = schema.parts[1];
  to.structure(schema, [&] {
    to.integer(schema.parts[0], dimensions);
    to.nest(map, count, [&] {
      for (const auto& each : entries) {
        to.structure(entry, [&] {
          to.integer(map.parts[0], std::get<1>(each));
          to.real(map.parts[1], std::get<2>(each));
        });
      }
    });
  });
}

}  // namespace

Conversion array_conversion(const Column& column, const Conversion& element) {
  return {array_of(element.schema),
          [each = Elements{column.element_type, column.element_delimiter, element.write}](
              Writer& to, const Schema& schema, std::string_view literal) {
            write_array(to, schema, literal, each);
          },
          "{}", array_placeholder(column, element)};
}

Conversion hstore_conversion(Hstore mode) {
  return {mode == Hstore::json ? named(Kind::string, "io.debezium.data.Json")
                               : map_of({}, nullable({})),
          write_pairs<&Pairs::read>, "", write_pairs<&Pairs::hold>};
}

Conversion vector_conversion(Kind kind) {
  return {named(Kind::array,
                kind == Kind::float64 ? "io.debezium.data.DoubleVector"
                                      : "io.debezium.data.FloatVector",
                {Schema{kind}}),
          write_vector, "[]"};
}

Conversion sparse_vector_conversion() {
  Schema schema = named(
      Kind::structure, "io.debezium.data.SparseDoubleVector",
      {field("dimensions", Kind::int16), field("vector", map_of({Kind::int16}, {Kind::float64}))});
  schema.doc = "Sparse double vector";
  return {schema, write_sparse_vector, "{}/0"};
}

}  // namespace pgsluice
