// What tells one record from every other, and its form in the header "pgsluice.id".
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "model/position.h"

namespace pgsluice {

inline constexpr const char* identity_header = "pgsluice.id";

// Without the key of a copied row.
inline constexpr size_t max_identity_bytes = 256;

struct SourceId {
  uint64_t system_id = 0;
  std::string slot;

  friend bool operator==(const SourceId&, const SourceId&) = default;
};

// Which output of its change a record is. Those that can share a key are in the order sent.
enum class Output : uint8_t { schema, row, tombstone, new_key, truncate, dead_letter, begin, end };

struct Identity {
  Position position;
  Output output = Output::row;
  uint32_t ordinal = 0;  // Among the change's outputs of this kind.
  // A copied row has these in place of a position: its copy, and its key as sent or "#ordinal".
  std::string_view copy{};
  std::string_view row{};

  friend std::strong_ordering operator<=>(const Identity&, const Identity&) = default;
};

// "1;7412345678901234567;myslot;0/1A2B3C4:0/1A2B000:0;r0", for the records of one source.
class IdentityFormat {
 public:
  explicit IdentityFormat(const SourceId& source);

  void append(Buffer& out, const Identity& identity) const;
  // Empty for another source's record. Throws if this source wrote it in a newer version.
  std::optional<Identity> parse(std::string_view header) const;

 private:
  std::string source_;
  std::string prefix_;
};

}  // namespace pgsluice
