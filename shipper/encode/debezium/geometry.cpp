// PostgreSQL's geometric types and PostGIS's, which Debezium writes as well-known binary.
#include <array>
#include <span>

#include "base/bytes.h"
#include "encode/debezium/conversion.h"
#include "model/values.h"

namespace pgsluice {
namespace {

using Kind = Schema::Kind;

enum WkbType : uint32_t { wkb_point = 1, wkb_line_string = 2, wkb_polygon = 3 };

Schema shape_schema(std::string_view name, std::string doc, std::vector<Schema> fields) {
  Schema schema =
      named(Kind::structure, "io.debezium.data.geometry." + std::string(name), std::move(fields));
  schema.doc = std::move(doc);
  return schema;
}

Schema srid_field() { return nullable(field("srid", Kind::int32)); }

Schema point_schema() {
  return shape_schema("Point", "Geometry (POINT)",
                      {field("x", Kind::float64), field("y", Kind::float64),
                       nullable(field("wkb", Kind::bytes)), srid_field()});
}

Schema geometry_schema() {
  Schema schema = shape_schema(
      "Geometry", "Geometry",
      {field("wkb", Kind::bytes), srid_field(), field("extensions", nullable(map_of({}, {})))});
  schema.version = 2;
  return nullable(schema);
}

// They last until the next call.
std::vector<double>& numbers_in(std::string_view text) {
  static thread_local std::vector<double> numbers;
  numbers.clear();
  while (!text.empty()) {
    const std::string_view number = text.substr(0, text.find_first_of(",()[]<>{}"));
    if (!number.empty()) numbers.push_back(number_in<double>(number));
    text.remove_prefix(std::max(number.size(), size_t{1}));
  }
  return numbers;
}

std::string_view wkb_of(WkbType type, std::span<const double> coordinates) {
  Buffer& wkb = scratch<WkbType>();
  wkb.append('\1');  // Little-endian.
  append_little_endian(wkb, type);
  if (type == wkb_polygon) append_little_endian(wkb, uint32_t{1});
  if (type != wkb_point) append_little_endian(wkb, static_cast<uint32_t>(coordinates.size() / 2));
  for (const double coordinate : coordinates) append_little_endian(wkb, coordinate);
  return wkb.view();
}

void write_point(Writer& to, const Schema& schema, const std::vector<double>& numbers) {
  to.structure(schema, [&] {
    to.real(schema.parts[0], numbers.at(0));
    to.real(schema.parts[1], numbers.at(1));
    to.bytes(schema.parts[2], wkb_of(wkb_point, std::span(numbers).first(2)));
    to.null(schema.parts[3]);
  });
}

std::string_view figure_wkb(Figure figure, std::string_view text) {
  std::vector<double>& all = numbers_in(text);
  if (figure == Figure::lseg || figure == Figure::path) return wkb_of(wkb_line_string, all);
  const double x = all.at(0);
  const double y = all.at(1);
  if (figure == Figure::box)
    return wkb_of(wkb_polygon, std::array{x, y, x, all.at(3), all[2], all[3], all[2], y, x, y});
  if (x != all[all.size() - 2] || y != all.back()) all.insert(all.end(), {x, y});
  return wkb_of(wkb_polygon, all);
}

void write_figure(Writer& to, const Schema& schema, Figure figure, std::string_view text) {
  constexpr std::array names{"box", "lseg", "path", "polygon"};
  const bool says_if_closed = figure == Figure::path && text.contains('(');
  const Schema& extensions = schema.parts[2];
  to.structure(schema, [&] {
    to.bytes(schema.parts[0], figure_wkb(figure, text));
    to.null(schema.parts[1]);
    to.nest(extensions, says_if_closed ? 2 : 1, [&] {
      to.key("type");
      to.text(extensions.parts[1], names.at(static_cast<size_t>(figure)));
      if (!says_if_closed) return;
      to.key("closed");
      to.text(extensions.parts[1], text.starts_with('[') ? "false" : "true");
    });
  });
}

// From extended well-known binary in hexadecimal: byte order, type, and then the SRID if it has
// one.
void write_postgis(Writer& to, const Schema& schema, std::string_view hex) {
  constexpr uint32_t has_srid = 0x20000000;
  Buffer& bytes = scratch<WkbType>();
  append_from_text(bytes, Type::uuid, hex);  // That reads bare digits, of any number.
  const std::string_view wkb = bytes.view();
  const auto word = [&](size_t from) {
    const auto big = read_big_endian<uint32_t>(wkb.substr(from, 4));
    return wkb.front() == 0 ? big : __builtin_bswap32(big);
  };
  to.structure(schema, [&] {
    to.bytes(schema.parts[0], wkb);
    if ((word(1) & has_srid) != 0) {
      to.integer(schema.parts[1], static_cast<int32_t>(word(5)));
    } else {
      to.null(schema.parts[1]);
    }
    if (schema.parts.size() > 2) to.null(schema.parts[2]);
  });
}

}  // namespace

Conversion figure_conversion(Figure figure) {
  constexpr std::array zeros{"0,0,1,1", "0,0,1,0", "0,0,1,0", "0,0,1,0,0,1"};
  return {geometry_schema(),
          [figure](Writer& to, const Schema& schema, std::string_view text) {
            write_figure(to, schema, figure, text);
          },
          zeros.at(static_cast<size_t>(figure))};
}

Conversion point_conversion() {
  return {point_schema(),
          [](Writer& to, const Schema& schema, std::string_view text) {
            write_point(to, schema, numbers_in(text));
          },
          "0,0"};
}

Conversion circle_conversion() {
  return {nullable(shape_schema("Circle", "Geometry (CIRCLE)",
                                {field("center", point_schema()), field("radius", Kind::float64)})),
          [](Writer& to, const Schema& schema, std::string_view text) {
            const std::vector<double>& numbers = numbers_in(text);
            to.structure(schema, [&] {
              write_point(to, schema.parts[0], numbers);
              to.real(schema.parts[1], numbers.at(2));
            });
          },
          "0,0,0"};
}

Conversion line_conversion() {
  return {nullable(shape_schema(
              "Line", "Geometry (LINE)",
              {field("a", Kind::float64), field("b", Kind::float64), field("c", Kind::float64)})),
          [](Writer& to, const Schema& schema, std::string_view text) {
            const std::vector<double>& numbers = numbers_in(text);
            to.structure(schema, [&] {
              for (size_t i = 0; i < 3; ++i) to.real(schema.parts[i], numbers.at(i));
            });
          },
          "0,1,0"};
}

Conversion postgis_conversion(bool geography) {
  constexpr const char* empty_collection = "010700000000000000";
  return {geography
              ? shape_schema("Geography", "Geography", {field("wkb", Kind::bytes), srid_field()})
              : geometry_schema(),
          write_postgis, empty_collection};
}

}  // namespace pgsluice
