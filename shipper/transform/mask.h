// One rule that hides the values of a column: by asterisks, by a hash, or by cutting them short.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/config.h"
#include "model/change.h"
#include "transform/patterns.h"

namespace pgsluice {

class Mask {
 public:
  // The strongest first. Throws a configuration Error for a malformed one.
  static std::vector<Mask> all_of(const ColumnsConfig& config);

  std::string_view setting() const;
  const Regex& pattern() const { return pattern_; }
  bool keeps_values_apart() const { return kind_ == Kind::hash; }

  Column masked(const Column& column) const;
  // Appends what replaces a value of the unmasked column, and returns its state.
  Value::State append(Buffer& out, const Column& column, const Value& value, bool in_key);

 private:
  enum class Kind { asterisks, hash, truncate };
  struct Digest;

  Mask(Kind kind, std::string_view pattern, std::string_view rule);

  Kind kind_;
  Regex pattern_;
  size_t length_ = 0;
  std::string salt_;
  std::shared_ptr<Digest> digest_;
};

}  // namespace pgsluice
