// A large array of doubles that starts uninitialised, so that the threads that fill it, and not the
// one that allocates it, pay for its pages.
#pragma once

#include <cstdlib>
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
    data_.reset(static_cast<double*>(std::aligned_alloc(alignment, rounded)));
    if (!data_) throw std::bad_alloc();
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
    void operator()(double* data) const { std::free(data); }
  };
  std::unique_ptr<double, Free> data_;
};

}  // namespace spd
