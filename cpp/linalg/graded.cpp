#include "linalg/graded.h"

#include "linalg/batched/rotation.h"

namespace spd {
namespace {

constexpr int kMostJacobiSweeps = 60;  // Convergence is quadratic: two to twelve are typical.

template <int W>
Lanes<W> row_product(const Matrices<W>& a, int i, int j) {
  Lanes<W> sum = 0.0;
  int k = 0;
  if constexpr (W == 1) {  // Compilers may not reorder a sum, and so would not vectorise this one.
    Lanes<kRegister> sums = 0.0;
    for (; k + kRegister <= a.p(); k += kRegister) {
      sums += sums.load(a(i, k).data()) * sums.load(a(j, k).data());
    }
    sum = lane_sum(sums);
  }
  for (; k < a.p(); ++k) sum += a(i, k) * a(j, k);
  return sum;
}

template <int W>
void turn_rows(Matrices<W>& a, int i, int j, const Rotation<W>& rotation) {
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
void decompose_graded(const Matrices<W>& matrix, const Mask<W>& wanted, bool with_vectors,
                      Spectrum<W>& spectrum) {
  const int p = matrix.p();
  const Lanes<W> scale = binade(matrix.largest_magnitude());
  Matrices<W> a = matrix, rows(p);  // The eigenvectors are kept in rows, which are contiguous.
  a *= binade_inverse(scale);
  for (int i = 0; i < p; ++i) rows(i, i) = 1.0;
  bool moved = true;
  for (int sweep = 0; moved && sweep < kMostJacobiSweeps; ++sweep) {
    moved = false;
    for (int i = 0; i < p; ++i) {
      if (p > 32) checkpoint();
      for (int j = i + 1; j < p; ++j) {
        const Lanes<W> first = a(i, i), second = a(j, j), entry = a(i, j);
        // Between distinct eigenvalues even a tiny angle counts, if they are to be exponentiated.
        const Mask<W> close = abs(first - second) < 1e-3 * abs(first);
        const Lanes<W> tolerance = select(close, Lanes<W>(kEpsilon * kEpsilon), 1e-100);
        const Mask<W> active =
            wanted & (entry * entry > tolerance * abs(first * second) + kNegligibleSquare);
        if (!any(active)) continue;
        moved = true;
        const Rotation<W> rotation(first, second, entry, active);
        turn_rows(a, i, j, rotation);
        if (with_vectors) turn_rows(rows, i, j, rotation);
        a(i, i) = first - rotation.shift;
        a(j, j) = second + rotation.shift;
        a(i, j) = keep(~active, entry);
        for (int k = 0; k < p; ++k) a(k, j) = k == i ? a(i, j) : a(j, k);
      }
      for (int k = 0; k < p; ++k) a(k, i) = a(i, k);  // No rotation of row i has needed column i.
    }
  }
  for (int k = 0; k < p; ++k) {
    spectrum.values[k] = select(wanted, a(k, k) * scale, spectrum.values[k]);
    for (int i = 0; with_vectors && i < p; ++i) {
      spectrum.vectors(i, k) = select(wanted, rows(k, i), spectrum.vectors(i, k));
    }
  }
}

template <int W>
void decompose_gram(Matrices<W>& a, const Mask<W>& wanted, bool with_vectors,
                    Spectrum<W>& spectrum) {
  const int p = a.p();
  if (p > 8) nearly_orthogonalise(a);
  const double tolerance = with_vectors ? (p + 4) * kEpsilon * kEpsilon : kEpsilon;  // On cos².
  std::vector<Lanes<W>> squares(p);
  for (int i = 0; i < p; ++i) squares[i] = row_product(a, i, i);
  bool moved = true;
  for (int sweep = 0; moved && sweep < kMostJacobiSweeps; ++sweep) {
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

#define SPD_INSTANTIATE(W)                                                                \
  template void decompose_graded(const Matrices<W>&, const Mask<W>&, bool, Spectrum<W>&); \
  template void decompose_gram(Matrices<W>&, const Mask<W>&, bool, Spectrum<W>&);
SPD_FOR_EACH_WIDTH(SPD_INSTANTIATE)
#undef SPD_INSTANTIATE

}  // namespace spd
