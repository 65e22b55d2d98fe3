// Batches as Protobuf by hand, so that a field can hold anything. Lengths and numbers are below
// 128.
#pragma once

#include <map>
#include <string>

namespace pgsluice::test::batch_bytes {

inline std::string field(unsigned number, const std::string& bytes) {
  const unsigned tag = number << 3U | 2U;
  std::string out{static_cast<char>(tag)};
  if (tag >= 128) out += '\1';
  return out + static_cast<char>(bytes.size()) + bytes;
}
inline std::string number(unsigned field, char value) {
  return {static_cast<char>(field << 3U), value};
}
inline std::string fixed(char value, size_t size) { return value + std::string(size - 1, '\0'); }

inline std::string table(char key = 0, char format = 0) {
  constexpr char text_oid = 25;
  const std::string column =
      field(1, "v") + number(2, text_oid) + number(3, 1) + number(4, format) + number(5, 0);
  return number(1, 1) + number(2, 9) + field(3, "s") + field(4, "t") + field(5, column) +
         field(6, {key});
}

// By field number: one transaction that inserts "hi", with its hash.
using Fields = std::map<unsigned, std::string>;
inline Fields insert() {
  return {{1, table()},       {3, fixed(80, 8)}, {4, fixed(5, 8)}, {5, fixed(7, 4)},   {6, "\1"},
          {7, fixed(0, 1)},   {8, "\12"},        {9, "\1"},        {10, fixed(64, 8)}, {11, "\3"},
          {12, fixed(42, 4)}, {14, "\5"},        {15, "hi"}};
}

inline std::string packed(const Fields& fields) {
  std::string message;
  for (const auto& [number, bytes] : fields) message += field(number, bytes);
  return message;
}

}  // namespace pgsluice::test::batch_bytes
