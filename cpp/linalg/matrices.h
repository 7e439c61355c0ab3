// Matrices<W>: W square matrices of one size, one in each lane, and the choice of W for a size.
#pragma once

#include <vector>

#include "core/parallel.h"
#include "simd/elementary.h"
#include "simd/transpose.h"

namespace spd {

inline constexpr int kLargestUnrolled = 3;
inline constexpr int kLargestOnLanes = 128;

// Calls work.operator()<W>() with the width that suits `count` matrices of size p:
//   1          Eigen, for a single matrix, a small batch or a large p
//   kBlock     a batch with p <= 3: unrolled code, deflation and Jacobi rotations
//   kRegister  a batch with a larger p: loops, Householder and QL
template <class Work>
void with_width(int p, Index count, Work&& work) {
  if (p > kLargestOnLanes || count <= std::max(1, p / 16)) {
    work.template operator()<1>();
  } else if (p <= kLargestUnrolled) {
    work.template operator()<kBlock>();
  } else {
    work.template operator()<kRegister>();
  }
}

#define SPD_FOR_EACH_WIDTH(macro) macro(kBlock) macro(kRegister) macro(1)

// Calls work(p), where p is a compile-time constant if this width is for unrolled code.
template <int W, class Work>
SPD_INLINE void with_size(int p, Work&& work) {
  if constexpr (W != kBlock) {
    work(p);
  } else if (p == 3) {
    work(std::integral_constant<int, 3>{});
  } else if (p == 2) {
    work(std::integral_constant<int, 2>{});
  } else {
    work(std::integral_constant<int, 1>{});
  }
}

// The entries of a symmetric matrix that are stored: the lower triangle, row by row.
inline Index packed_size(Index p) { return p * (p + 1) / 2; }

// A rough time for one eigendecomposition, from which task sizes follow.
inline double spectral_nanoseconds(int p) {
  return p <= kLargestUnrolled ? 3.0 * p * p : (12.0 + 0.15 * p) * p * p;
}

// Goes in each row of a pass over a matrix: for a large one, even such a pass is long.
SPD_INLINE void checkpoint_if_large(Index p) {
  if (p > 256) checkpoint();
}

template <int W>
class Matrices {
 public:
  explicit Matrices(int p) : p_(p), entries_(Index{p} * p, Lanes<W>(0.0)) {
    checkpoint_if_large(p);
  }

  int p() const { return p_; }
  Index size() const { return std::ssize(entries_); }
  Lanes<W>* data() { return entries_.data(); }
  const Lanes<W>* data() const { return entries_.data(); }
  Lanes<W>& operator()(Index i, Index j) { return entries_[i * p_ + j]; }
  const Lanes<W>& operator()(Index i, Index j) const { return entries_[i * p_ + j]; }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

  // Writes the first `count` matrices as items start, start + 1, ... of a C-ordered stack.
  void store(double* stack, Index start, int count) const {
    store_records(data(), size(), count, stack + start * size());
  }

  void set_symmetric(Index i, Index j, const Lanes<W>& value) {
    (*this)(i, j) = (*this)(j, i) = value;
  }

  // Sets every matrix from entry(k), its k-th packed entry.
  template <class Entry>
  SPD_INLINE void unpack(Entry&& entry) {
    Lanes<W>* to = data();
    with_size<W>(p_, [&](auto p) {
      for (Index i = 0, k = 0; i < p; ++i) {
        for (Index j = 0; j <= i; ++j) to[i * p + j] = to[j * p + i] = entry(k++);
      }
    });
  }

  void pack(Lanes<W>* packed) const {
    for (int i = 0; i < p_; ++i) packed = std::copy_n(&(*this)(i, 0), i + 1, packed);
  }

  void transpose() {
    for (int i = 1; i < p_; ++i) {
      checkpoint_if_large(p_);
      for (int j = 0; j < i; ++j) std::swap((*this)(i, j), (*this)(j, i));
    }
  }

  Matrices& operator*=(const Lanes<W> factor) {
    for (Lanes<W>& entry : entries_) entry *= factor;
    return *this;
  }

  // For a positive-definite matrix this is its largest entry.
  Lanes<W> largest_diagonal() const {
    Lanes<W> largest = entries_[0];
    for (int i = 1; i < p_; ++i) largest = max(largest, (*this)(i, i));
    return largest;
  }

  Lanes<W> smallest_diagonal() const {
    Lanes<W> smallest = entries_[0];
    for (int i = 1; i < p_; ++i) smallest = min(smallest, (*this)(i, i));
    return smallest;
  }

  // Precondition: the matrix is symmetric.
  Lanes<W> largest_magnitude() const {
    Lanes<W> largest = 0.0;
    for (int i = 0; i < p_; ++i) {
      for (int j = 0; j <= i; ++j) largest = max(largest, abs((*this)(i, j)));
    }
    return largest;
  }

  // The sum of the products of corresponding entries.
  Lanes<W> inner(const Matrices& other) const {
    Lanes<W> sum = 0.0;
    for (Index k = 0; k < size(); ++k) sum += entries_[k] * other.entries_[k];
    return sum;
  }

 private:
  int p_;
  std::vector<Lanes<W>> entries_;
};

// out = a bᵀ. Precondition, here and below: out is neither a nor b.
template <int W>
void multiply(const Matrices<W>& a, const Matrices<W>& b, Matrices<W>& out);

// out = a bᵀ where that is known to be symmetric: half the work, and symmetric to the last bit.
template <int W>
void multiply_symmetric(const Matrices<W>& a, const Matrices<W>& b, Matrices<W>& out);

// out = a b for lower triangular a and b. Only the lower triangle of `out` is meaningful.
template <int W>
void multiply_lower(const Matrices<W>& a, const Matrices<W>& b, Matrices<W>& out);

// symmetric = frame · symmetric · frameᵀ.
template <int W>
void congruence(const Matrices<W>& frame, Matrices<W>& symmetric, Matrices<W>& scratch) {
  multiply(frame, symmetric, scratch);
  multiply_symmetric(scratch, frame, symmetric);
}

}  // namespace spd
