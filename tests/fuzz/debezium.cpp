// The types whose text is taken apart to give Debezium's values, and the defaults of columns.
#include <array>
#include <stdexcept>

#include "encode/connect/avro.h"
#include "encode/connect/json.h"
#include "encode/debezium/defaults.h"
#include "encode/debezium/oids.h"
#include "target.h"

namespace pgsluice::fuzz {
namespace {

struct Sample {
  uint32_t oid;
  const char* user_type;
  const char* text;
};

constexpr std::array<Sample, 14> samples{{{oid::numeric, "", "-12.50"},
                                          {oid::time, "", "24:00:00"},
                                          {1266, "", "01:02:03.5+05:30"},
                                          {oid::interval, "", "P1Y2M3DT4H5M-6.7S"},
                                          {oid::varbit, "", "101100111"},
                                          {oid::circle, "", "<(1,2),3>"},
                                          {oid::line, "", "{1,2,3}"},
                                          {oid::box, "", "(3,4),(1,2)"},
                                          {oid::path, "", "[(1,2),(3,4)]"},
                                          {oid::polygon, "", "((1,2),(3,4),(5,0))"},
                                          {0, "hstore", R"("a"=>"b\"", "c"=>NULL)"},
                                          {0, "geometry", "0101000020E6100000"},
                                          {0, "vector", "[1,2.5]"},
                                          {0, "sparsevec", "{1:2.5,7:1}/9"}}};

enum Choice : unsigned { as_array = 1, as_default = 2, in_avro = 4, as_string = 8 };

// The first byte chooses the type, and the second the rest.
void run_debezium(std::string_view input) {
  if (input.size() < 2) return;
  const Sample& sample = samples.at(static_cast<unsigned char>(input[0]) % samples.size());
  const auto chosen = [&](Choice choice) {
    return (static_cast<unsigned>(input[1]) & choice) != 0;
  };
  Column column;
  column.element_type = type_of(sample.oid);
  column.type = chosen(as_array) ? Type::array : column.element_type;
  (chosen(as_array) ? column.element_oid : column.type_oid) = sample.oid;
  OutputConfig output;
  if (chosen(as_string)) output.decimals = Decimals::string;
  if (chosen(as_string)) output.intervals = Intervals::string;
  const UserType user_type{sample.user_type};
  const Conversion conversion =
      conversion_of(column, sample.oid == 0 ? &user_type : nullptr, output);
  if (chosen(as_default)) {
    default_of(column, false, conversion, input.substr(2));
    return;
  }
  AvroWriter avro;
  JsonWriter json(Encoding::json);
  Buffer out;
  (chosen(in_avro) ? static_cast<Writer&>(avro) : json).append(out, [&](Writer& to) {
    conversion.write(to, conversion.schema, input.substr(2));
  });
}

}  // namespace

Target debezium() {
  Target target{[](std::string_view input) {
                  try {
                    run_debezium(input);
                  } catch (const std::out_of_range&) {
                    return;  // A checked access refuses too.
                  }
                },
                {}};
  for (char type = 0; const Sample& sample : samples) {
    target.seeds.push_back(std::string{type, 0} + sample.text);
    target.seeds.push_back(std::string{type++, as_default} + "'" + sample.text + "'::type");
  }
  target.seeds.push_back(std::string{0, as_array} + "[0:1]={1.5,NULL}");
  return target;
}

}  // namespace pgsluice::fuzz
