#include "base/bytes.h"

#include <fmt/core.h>
#include <murmurhash.h>
#include <simdjson.h>

#include <nlohmann/json.hpp>

// Declared here because the headers of libpgcommon and libiberty redefine parts of the C library.
extern "C" {
uint32_t hash_bytes(const unsigned char* key, int size);
uint64_t hash_bytes_extended(const unsigned char* key, int size, uint64_t seed);
uint64_t hash_bytes_uint32_extended(uint32_t key, uint64_t seed);
int pg_b64_encode(const char* source, int size, char* target, int room);
unsigned int xcrc32(const unsigned char* bytes, int size, unsigned int init);
}

namespace pgsluice {
namespace {

const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

}  // namespace

uint32_t pg_hash_bytes(std::string_view bytes) {
  return hash_bytes(unsigned_data(bytes), static_cast<int>(bytes.size()));
}

uint64_t pg_hash_bytes(std::string_view bytes, uint64_t seed) {
  return hash_bytes_extended(unsigned_data(bytes), static_cast<int>(bytes.size()), seed);
}

uint64_t pg_hash_uint32(uint32_t number, uint64_t seed) {
  return hash_bytes_uint32_extended(number, seed);
}

std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", pg_hash_bytes(bytes, 0));
}

uint32_t murmur3(std::string_view bytes, uint32_t seed) {
  uint32_t hash = 0;
  lmmh_x86_32(bytes.data(), static_cast<unsigned>(bytes.size()), seed, &hash);
  return hash;
}

uint32_t crc32(std::string_view bytes, uint32_t init) {
  return xcrc32(unsigned_data(bytes), static_cast<int>(bytes.size()), init);
}

void append_base64(Buffer& out, std::string_view bytes) {
  const size_t room = (bytes.size() + 2) / 3 * 4;
  char* start = out.reserve(room);
  const int written =
      pg_b64_encode(bytes.data(), static_cast<int>(bytes.size()), start, static_cast<int>(room));
  ensure(written >= 0, "base64 fits its buffer");
  out.commit(start + written);
}

bool is_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes); }

bool is_json(std::string_view text) {
  // The parser skips a byte order mark and stops at a zero byte; embedded, both would be wrong.
  return !text.starts_with('\xef') && !text.contains('\0') && nlohmann::json::accept(text);
}

}  // namespace pgsluice
