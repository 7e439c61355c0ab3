#include "linalg/spectrum.h"

#include "core/parallel.h"
#include "linalg/batched/jacobi.h"

namespace spd {

template <int W>
void Spectrum<W>::decompose(const Matrices<W>& matrix, bool with_vectors) {
  const Lanes<W> scale = binade(matrix.largest_magnitude()), factor = binade_inverse(scale);
  if constexpr (W == kBlock) {
    with_size<W>(matrix.p(), [&](auto p) {
      (with_vectors ? Jacobi<p, true, W>::solve : Jacobi<p, false, W>::solve)(
          matrix.data(), factor, values.data(), vectors.data());
    });
  } else {
    const int p = matrix.p();
    solver_.entries.resize(2 * p);
    Wide *diagonal = solver_.entries.data(), *coupling = diagonal + p;
    if (p > 32) checkpoint();
    solver_.householder.reduce(matrix, factor, diagonal, coupling);
    solver_.ql.diagonalise(p, diagonal, coupling, with_vectors);
    for (int k = 0; k < p; ++k) values[k] = Lanes<W>::load(diagonal[k].data());
    for (int first = 0; with_vectors && first < p; first += kStripRows<W>) {
      checkpoint_if_large(p);
      solver_.strip.resize(p);
      Block* strip = solver_.strip.data();
      solver_.householder.form(first, strip);
      solver_.ql.apply(strip);
      const int rows = filled(kStripRows<W>, first, p);
      if constexpr (W == 1) {
        store_records(strip, p, rows, vectors(first, 0).data());
      } else {
        for (int r = 0; r < rows; ++r) {
          for (int j = 0; j < p; ++j) vectors(first + r, j).part[0] = strip[j].part[r];
        }
      }
    }
  }
  for (Lanes<W>& value : values) value *= scale;
}

template <int W>
void Spectrum<W>::sort() {
  const int p = vectors.p();
  for (int i = 0; i < p; ++i) {
    // One matrix alone needs just one exchange for each place.
    const auto less = [](const Lanes<W>& a, const Lanes<W>& b) { return a[0] < b[0]; };
    const Index least = std::min_element(values.begin() + i, values.end(), less) - values.begin();
    for (Index j = W == 1 ? least : i + 1; j < (W == 1 ? least + 1 : p); ++j) {
      const Mask<W> disordered = values[j] < values[i];
      if (W != kBlock && !any(disordered)) continue;
      const auto exchange = [&](Lanes<W>& a, Lanes<W>& b) {
        const Lanes<W> first = select(disordered, b, a);
        b = select(disordered, a, b);
        a = first;
      };
      exchange(values[i], values[j]);
      for (int row = 0; row < p; ++row) exchange(vectors(row, i), vectors(row, j));
    }
  }
}

template <int W>
void Spectrum<W>::compose(Matrices<W>& out) {
  const Lanes<W>* __restrict from = vectors.data(), * __restrict factors = values.data();
  Lanes<W>* __restrict to = scratch_.data();
  with_size<W>(out.p(), [&](auto p) {
    for (int i = 0; i < p; ++i) {
      for (int k = 0; k < p; ++k) to[i * p + k] = from[i * p + k] * factors[k];
    }
  });
  multiply_symmetric(scratch_, vectors, out);
}

#define SPD_INSTANTIATE(W) template class Spectrum<W>;
SPD_FOR_EACH_WIDTH(SPD_INSTANTIATE)

}  // namespace spd
