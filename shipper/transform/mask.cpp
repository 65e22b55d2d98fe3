#include "transform/mask.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>

#include "base/bytes.h"
#include "base/handle.h"
#include "base/text.h"
#include "transform/plain_text.h"

namespace pgsluice {

namespace {

constexpr size_t max_asterisks = 65'536;
constexpr uint32_t text_oid = 25;
constexpr uint32_t char_oid = 1042;
constexpr uint32_t varchar_oid = 1043;

size_t declared_length(const Column& column) {
  constexpr int32_t header_bytes = 4;
  const bool has_length = (column.type_oid == char_oid || column.type_oid == varchar_oid) &&
                          column.type_modifier > header_bytes;
  return has_length ? static_cast<size_t>(column.type_modifier - header_bytes) : SIZE_MAX;
}

size_t bytes_of_first(size_t characters, std::string_view utf8) {
  size_t end = 0;
  for (; end < utf8.size(); ++end) {
    const bool starts_character = (utf8[end] & 0xc0) != 0x80;
    if (starts_character && characters-- == 0) break;
  }
  return end;
}

}  // namespace

struct Mask::Digest {
  Handle<EVP_MD, EVP_MD_free> algorithm;
};

std::vector<Mask> Mask::all_of(const ColumnsConfig& config) {
  std::vector<Mask> masks;
  for (const auto& [pattern, rule] : config.mask) masks.push_back({Kind::asterisks, pattern, rule});
  for (const auto& [pattern, rule] : config.hash) masks.push_back({Kind::hash, pattern, rule});
  for (const auto& [pattern, rule] : config.truncate)
    masks.push_back({Kind::truncate, pattern, rule});
  return masks;
}

std::string_view Mask::setting() const {
  constexpr std::array<std::string_view, 3> names{"columns.mask", "columns.hash",
                                                  "columns.truncate"};
  return names.at(static_cast<size_t>(kind_));
}

Mask::Mask(Kind kind, std::string_view pattern, std::string_view rule)
    : kind_(kind), pattern_(Regex::of_pattern(setting(), pattern)) {
  // The rule itself is not shown, since it may hold a salt.
  const auto require = [&](bool holds, std::string_view hint) {
    if (holds) return;
    throw Error(ErrorKind::configuration,
                fmt::format(R"({} has a malformed rule for "{}")", setting(), pattern), hint);
  };
  if (kind == Kind::hash) {
    digest_ = std::make_shared<Digest>();
    digest_->algorithm.reset(
        EVP_MD_fetch(nullptr, std::string(take_until(rule, ':')).c_str(), nullptr));
    salt_ = rule;
    require(
        digest_->algorithm && !salt_.empty(),
        R"(Write ALGORITHM:SALT, such as "SHA-256:pepper". Without a secret salt, a hash can be undone by guessing.)");
    return;
  }
  const auto length = parse_number<size_t>(rule);
  length_ = length.value_or(0);
  require(length && (kind == Kind::truncate || length_ <= max_asterisks),
          "Give a number of characters. A mask has at most 65536.");
}

Column Mask::masked(const Column& column) const {
  const bool stays_bytes = kind_ == Kind::truncate && column.type == Type::bytea;
  Column result = column;
  if (!stays_bytes) {
    result = Column{column.name, Type::text, "text", column.not_null};
    result.type_oid = text_oid;
  }
  result.masked = true;
  return result;
}

Value::State Mask::append(Buffer& out, const Column& column, const Value& value, bool in_key) {
  using State = Value::State;
  // Whether a value is NULL is hidden too.
  if (kind_ == Kind::asterisks && value.state != State::unlogged) {
    out.commit(std::fill_n(out.reserve(length_), length_, '*'));
    return State::present;
  }
  if (value.state != State::present && value.state != State::unconverted) return value.state;

  const size_t start = out.size();
  out.append(salt_);
  append_plain_text(out, column, value.bytes);
  const std::string_view text = out.view().substr(start);
  if (kind_ == Kind::truncate) {
    const bool is_text = value.state == State::present && column.type != Type::bytea;
    out.truncate(start +
                 (is_text ? bytes_of_first(length_, text) : std::min(length_, text.size())));
    return value.state;
  }
  std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
  unsigned size = 0;
  ensure(EVP_Digest(text.data(), text.size(), hash.data(), &size, digest_->algorithm.get(),
                    nullptr) == 1,
         "OpenSSL computes a digest that it has");
  out.truncate(start);
  out.commit(fmt::format_to(out.reserve(size_t{2} * size), "{:02x}",
                            fmt::join(hash.begin(), hash.begin() + size, "")));
  // It then fits a consumer's column of the same type. But a short hash of a key would merge rows.
  if (!in_key) out.truncate(start + std::min(out.size() - start, declared_length(column)));
  return State::present;
}

}  // namespace pgsluice
