// Seeded choices. The standard distributions differ between libraries, so they are not used.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

namespace pgsluice::test {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  size_t below(size_t bound) { return bits() % bound; }
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(below(static_cast<size_t>(high - low) + 1));
  }
  // Never, for 0.
  bool one_in(size_t odds) { return odds != 0 && below(odds) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace pgsluice::test
