// A byte buffer for the hot path: reused, never zeroed, and written through a raw pointer.
#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstring>
#include <memory>
#include <string_view>

namespace pgsluice {

// A part of a Buffer. Unlike a view, it survives later writes.
struct Slice {
  size_t from = 0;
  size_t size = 0;
};

class Buffer {
 public:
  size_t size() const { return size_; }
  // Views last until the next write.
  std::string_view view() const { return {bytes_.get(), size_}; }
  std::string_view view(size_t from, size_t size) const { return {bytes_.get() + from, size}; }
  std::string_view view(const Slice& slice) const { return view(slice.from, slice.size); }

  // The bytes that `write()` appends.
  template <class Write>
  Slice slice(const Write& write) {
    const size_t from = size_;
    write();
    return {from, size_ - from};
  }

  void truncate(size_t size) { size_ = size; }

  // Empties the buffer, and gives back the memory that one huge row made it take.
  void clear() {
    if (capacity_ > kept_bytes) [[unlikely]]
      *this = Buffer();
    size_ = 0;
  }

  // Room for up to `most` bytes. Pass the end of what was written to commit().
  [[gnu::always_inline]] char* reserve(size_t most) {
    if (capacity_ - size_ < most) [[unlikely]]
      grow(most);
    return bytes_.get() + size_;
  }
  void commit(const char* end) { size_ = static_cast<size_t>(end - bytes_.get()); }

  // Inlined, a literal is copied without a call.
  [[gnu::always_inline]] void append(std::string_view bytes) {
    if (bytes.empty()) return;
    char* start = reserve(bytes.size());
    size_ += bytes.size();
    std::memcpy(start, bytes.data(), bytes.size());
  }

  [[gnu::always_inline]] void append(char c) {
    char* start = reserve(1);
    ++size_;
    *start = c;
  }

  // In decimal; a floating-point number with the fewest digits that read back exactly.
  template <class Number>
    requires std::integral<Number> || std::floating_point<Number>
  void append_number(Number number) {
    constexpr size_t longest = 32;
    char* start = reserve(longest);
    commit(std::to_chars(start, start + longest, number).ptr);
  }

 private:
  static constexpr size_t first_bytes = 64;
  static constexpr size_t kept_bytes = size_t{4} << 20;

  [[gnu::noinline]] void grow(size_t more) {
    capacity_ = std::max(size_ + more, capacity_ + capacity_ / 2);
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
    std::copy_n(bytes_.get(), size_, larger.get());
    bytes_ = std::move(larger);
  }

  std::unique_ptr<char[]> bytes_ = std::make_unique_for_overwrite<char[]>(first_bytes);
  size_t size_ = 0;
  size_t capacity_ = first_bytes;
};

}  // namespace pgsluice
