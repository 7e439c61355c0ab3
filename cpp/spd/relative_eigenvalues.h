// The logarithms of the eigenvalues of H⁻¹G, on which affine-invariant geometry rests.
//
// They are taken from W (G - H) Wᵀ, where W H Wᵀ = I, so equal matrices give exactly zero and close
// ones keep their digits. That matrix can be as ill-conditioned as G and H multiplied together;
// where it is, they come from the singular values of W L, with G = L Lᵀ, which square no error.
#pragma once

#include "linalg/cholesky.h"
#include "linalg/spectrum.h"

namespace spd {

template <int W>
class RelativeEigenvalues {
 public:
  explicit RelativeEigenvalues(int p) : logs(p), difference_(p), scratch_(p) {}

  // Fills `logs` for G = matrix and H = reference, where whitener (H / scale) whitenerᵀ = I and the
  // scale is a power of two. The vectors, if asked for, are those of whitener G whitenerᵀ.
  void compare(const Matrices<W>& matrix, const Matrices<W>& reference, const Matrices<W>& whitener,
               const Lanes<W>& scale, bool with_vectors);

  // D_R(G, H) = Σ log² λ(H⁻¹G), given the factorisation of H.
  Lanes<W> squared_distance(const Matrices<W>& matrix, const Matrices<W>& reference,
                            const Cholesky<W>& cholesky);

  Spectrum<W> logs;

 private:
  Matrices<W> difference_, scratch_;
};

}  // namespace spd
