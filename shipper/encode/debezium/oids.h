// The OIDs of built-in types that Debezium tells apart and the model does not.
#pragma once

#include <array>
#include <cstdint>

namespace pgsluice::oid {

inline constexpr uint32_t name = 19, int2 = 21, int2vector = 22, int4 = 23, text = 25,
                          oidvector = 30, xml = 142, point = 600, lseg = 601, path = 602, box = 603,
                          polygon = 604, line = 628, float4 = 700, circle = 718, money = 790,
                          bpchar = 1042, varchar = 1043, time = 1083, interval = 1186, bit = 1560,
                          varbit = 1562, numeric = 1700, tsvector = 3614, first_of_users = 16384;

// After the first four: "char", the network addresses and the six ranges.
inline constexpr std::array<uint32_t, 15> plain_strings{
    name, text, bpchar, varchar, 18, 650, 774, 829, 869, 3904, 3906, 3908, 3910, 3912, 3926};

// Debezium drops a column that is an array of these.
inline constexpr std::array not_in_arrays{money, name, interval, bit, varbit, xml, point};

}  // namespace pgsluice::oid
