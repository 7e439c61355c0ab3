// A large array of doubles that starts uninitialised, so that the threads that fill it, and not the
// one that allocates it, pay for its pages.
#pragma once

#include <memory>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "simd/lanes.h"

namespace spd {

class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size) {
    constexpr Index kHugePage = Index{1} << 21;
    const Index bytes = std::max<Index>(size, 1) * Index{sizeof(double)};
    const Index alignment = bytes >= 2 * kHugePage ? kHugePage : 64;
    const Index rounded = ceil_div(bytes, alignment) * alignment;
    const Free free{static_cast<std::align_val_t>(alignment)};
    data_ = {static_cast<double*>(operator new(rounded, free.alignment)), free};
#ifdef __linux__
    if (alignment == kHugePage) madvise(data_.get(), rounded, MADV_HUGEPAGE);
#endif
  }

  explicit operator bool() const { return data_ != nullptr; }
  double* data() { return data_.get(); }
  const double* data() const { return data_.get(); }
  double& operator[](Index i) { return data()[i]; }
  const double& operator[](Index i) const { return data()[i]; }

 private:
  struct Free {
    std::align_val_t alignment;
    void operator()(double* data) const { operator delete(data, alignment); }
  };
  std::unique_ptr<double, Free> data_;
};

}  // namespace spd
