// Loads a caller's matrices into lanes and refuses those that are not what they should be.
//
// A matrix is judged with its diagonal scaled to 1, as a correlation matrix, so neither its size
// nor the units of its variables decide. The tolerances follow the precision that it was given in.
// Most matrices are proven sound by the decomposition that the caller needs anyway, at almost no
// cost.
#pragma once

#include "core/array.h"
#include "linalg/cholesky.h"
#include "linalg/spectrum.h"

namespace spd {

// With the diagonal scaled to 1, the least eigenvalue must exceed 1 over this. Rounding alone can
// bring that of a singular matrix near it.
inline double condition_limit(int p, bool is_float32 = false) {
  return is_float32 ? 5e5 : std::min(1e14, 1 / (p * kEpsilon));
}

// The lanes of a symmetric `matrix` that a Reader would accept, given its factorisation.
template <int W>
Mask<W> is_definite(const Matrices<W>& matrix, const Cholesky<W>& cholesky);

template <int W>
class Reader {
 public:
  explicit Reader(const Array& source) : matrix(source.columns()), source_(source) {}

  // Each leaves the symmetric part of items start, start + 1, ... in `matrix`. The diagonal of a
  // definite matrix lies between 1 / kInputRange and kInputRange.
  void symmetric(Index start);
  void definite(Index start, Spectrum<W>& spectrum, bool with_vectors = true);
  void definite(Index start, Cholesky<W>& cholesky);

  // Refuses nothing, and returns the lanes that definite() would accept.
  Mask<W> accepts(Index start, Cholesky<W>& cholesky);

  Matrices<W> matrix;

 private:
  // Returns whether every lane is finite and symmetric to the last bit, as most input is.
  bool load(Index start);
  // Returns the lanes that are finite and nearly symmetric. The others are left as they are.
  Mask<W> symmetrise(bool definite);
  Mask<W> mirrors(int i, int j, bool definite, const Lanes<W>& largest) const;
  void require_symmetric(Index start, bool definite);
  [[noreturn]] void refuse_indefinite(Index start, int lane) const;
  double limit() const { return condition_limit(matrix.p(), source_.is_float32()); }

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
