#include "model/copy.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"

namespace pgsluice {
namespace {

// The stream knows only the low half of a transaction's number.
uint32_t take_xid(std::string_view& text, char separator) {
  const auto xid = parse_number<uint64_t>(take_until(text, separator));
  ensure(xid.has_value(), "a snapshot lists transaction numbers");
  return static_cast<uint32_t>(xid.value_or(0));
}

}  // namespace

Visibility::Visibility(std::string text) : text_(std::move(text)) {
  std::string_view rest = text_;
  take_xid(rest, ':');
  xmax_ = take_xid(rest, ':');
  while (!rest.empty()) running_.push_back(take_xid(rest, ','));
  std::sort(running_.begin(), running_.end());
}

bool Visibility::sees(uint32_t xid) const {
  const bool before_xmax = static_cast<int32_t>(xid - xmax_) < 0;  // They wrap around.
  return before_xmax && !std::binary_search(running_.begin(), running_.end(), xid);
}

}  // namespace pgsluice
