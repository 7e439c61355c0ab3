#include "linalg/singular.h"

#include "core/parallel.h"
#include "linalg/batched/rotation.h"
#include "linalg/eigen_view.h"

namespace spd {
namespace {

constexpr int kMostSweeps = 60;  // Convergence is quadratic: two to five are typical.

template <int W>
SPD_INLINE Lanes<W> row_product(const Matrices<W>& a, int i, int j) {
  if constexpr (W == 1) {
    return as_eigen(a).row(i).dot(as_eigen(a).row(j));
  } else {
    Lanes<W> sum = 0.0;
    for (int k = 0; k < a.p(); ++k) sum += a(i, k) * a(j, k);
    return sum;
  }
}

template <int W>
SPD_INLINE void turn_rows(Matrices<W>& a, int i, int j, const Rotation<W>& rotation) {
  if constexpr (W == 1) {  // In plain numbers, so that the compiler vectorises along the rows.
    double* __restrict x = a(i, 0).data(), * __restrict y = a(j, 0).data();
    const double cosine = rotation.cosine[0], sine = rotation.sine[0];
    for (int k = 0; k < a.p(); ++k) {
      const double turned = cosine * x[k] - sine * y[k];
      y[k] = sine * x[k] + cosine * y[k];
      x[k] = turned;
    }
  } else {
    for (int k = 0; k < a.p(); ++k) rotation.turn(a(i, k), a(j, k));
  }
}

// The eigenvectors of AAᵀ make all but the shortest rows orthogonal, for the cost of two sweeps.
template <int W>
void nearly_orthogonalise(Matrices<W>& a) {
  Matrices<W> product(a.p());
  Spectrum<W> spectrum(a.p());
  multiply_symmetric(a, a, product);
  spectrum.decompose(product);
  spectrum.vectors.transpose();
  a.transpose();
  multiply(spectrum.vectors, a, product);
  std::swap(a, product);
}

}  // namespace

template <int W>
void decompose_gram(Matrices<W>& a, const Mask<W>& wanted, bool with_vectors,
                    Spectrum<W>& spectrum) {
  const int p = a.p();
  if (p > 8) nearly_orthogonalise(a);
  const double tolerance = with_vectors ? (p + 4) * kEpsilon * kEpsilon : kEpsilon;  // On cos².
  std::vector<Lanes<W>> squares(p);
  for (int i = 0; i < p; ++i) squares[i] = row_product(a, i, i);
  bool moved = true;
  for (int sweep = 0; moved && sweep < kMostSweeps; ++sweep) {
    moved = false;
    for (int i = 0; i < p; ++i) {
      if (p > 32) checkpoint();
      for (int j = i + 1; j < p; ++j) {
        const Lanes<W> entry = row_product(a, i, j);
        const Mask<W> active = wanted & (entry * entry > tolerance * squares[i] * squares[j]);
        if (!any(active)) continue;
        moved = true;
        turn_rows(a, i, j, Rotation<W>(squares[i], squares[j], entry, active));
        for (const int k : {i, j}) squares[k] = row_product(a, k, k);
      }
    }
  }
  // The rows are now orthogonal: each is a singular value times its vector.
  for (int k = 0; k < p; ++k) {
    const Lanes<W> to_unit = 1.0 / sqrt(squares[k]);
    checkpoint_if_large(p);
    spectrum.values[k] = select(wanted, squares[k], spectrum.values[k]);
    for (int i = 0; with_vectors && i < p; ++i) {
      spectrum.vectors(i, k) = select(wanted, a(k, i) * to_unit, spectrum.vectors(i, k));
    }
  }
}

#define SPD_INSTANTIATE(W) \
  template void decompose_gram(Matrices<W>&, const Mask<W>&, bool, Spectrum<W>&);
SPD_FOR_EACH_WIDTH(SPD_INSTANTIATE)

}  // namespace spd
