// Loads a caller's matrices into lanes and refuses those that are not what they should be.
//
// The checks ride on the decomposition that the caller needs anyway, so they cost almost nothing.
// Every tolerance is relative: the scale of a matrix never decides whether it is accepted.
#pragma once

#include "core/array.h"
#include "linalg/cholesky.h"
#include "linalg/spectrum.h"

namespace spd {

// The largest accepted ratio of eigenvalues. Past it, rounding alone can make a singular matrix
// look positive definite.
inline double condition_limit(int p) { return std::min(1e14, 1 / (p * kEpsilon)); }

// The lanes of `matrix` that are positive definite within the limit, given its factorisation.
template <int W>
Mask<W> is_definite(const Matrices<W>& matrix, const Cholesky<W>& cholesky);

template <int W>
class Reader {
 public:
  explicit Reader(const Array& source) : matrix(source.columns()), source_(source) {}

  // Each leaves the symmetric part of items start, start + 1, ... in `matrix`.
  void symmetric(Index start);
  void definite(Index start, Spectrum<W>& spectrum, bool with_vectors = true);
  void definite(Index start, Cholesky<W>& cholesky);

  // Leaves the items as they are, and lets those that are not finite pass.
  void unchanged(Index start);

  Matrices<W> matrix;

 private:
  enum class Kind { kDefinite, kSymmetric, kSymmetricOrBlank };

  template <Kind kind>
  void load(Index start);
  [[noreturn]] void refuse_asymmetric(Index start, int lane, double overall) const;
  [[noreturn]] void refuse_indefinite(Index start, const Mask<W>& accepted) const;

  const Array& source_;
};

// Refuses the first lane outside `held`, because float64 cannot hold `what` for that item.
template <int W>
void require_range(const Mask<W>& held, const Array& source, Index start, const char* what) {
  if (all(held)) return;
  source.refuse(start + first_lane(~held),
                std::string("gives ") + what + " outside the range of float64; rescale it");
}

}  // namespace spd
