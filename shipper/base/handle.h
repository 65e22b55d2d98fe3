// Ownership of a C library's handle: Handle<PGconn, PQfinish>.
#pragma once

#include <memory>

namespace pgsluice {

template <auto Release>
struct Releaser {
  template <class T>
  void operator()(T* handle) const {
    Release(handle);
  }
};

template <class T, auto Release>
using Handle = std::unique_ptr<T, Releaser<Release>>;

}  // namespace pgsluice
