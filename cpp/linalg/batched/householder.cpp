#include "linalg/batched/householder.h"

namespace spd {
namespace {

constexpr double kTinySquare = 1e-280;

}  // namespace

// A -= u wᵀ + w uᵀ, then product = A next_u, on the bands that hold the first `rows` rows.
template <int W>
SPD_INLINE void Householder<W>::pass(int rows, const Wide* __restrict u, const Wide* __restrict w,
                                     const Wide* __restrict next_u, Wide* product) {
  for (int first = 0; first < rows; first += kBand) {
    Wide* __restrict band = &triangle_[offset(first)];
    const Index length = registers(first), below_diagonal = first / kEntries<W>;
    Wide ui[kBand], wi[kBand], next_ui[kBand], sums[kBand];
    for (int r = 0; r < kBand; ++r) {
      ui[r] = coefficient<W>(u->data(), first + r);
      wi[r] = coefficient<W>(w->data(), first + r);
      next_ui[r] = coefficient<W>(next_u->data(), first + r);
      sums[r] = 0.0;
    }
    const auto visit = [&](Index j, Wide mirrored) {
      const Wide uj = u[j], wj = w[j], next_uj = next_u[j];
      for (int r = 0; r < kBand; ++r) {
        const Wide entry = band[r * length + j] - ui[r] * wj - wi[r] * uj;
        band[r * length + j] = entry;
        sums[r] += entry * next_uj;
        mirrored += entry * next_ui[r];
      }
      return mirrored;
    };
    for (Index j = 0; j < below_diagonal; ++j) product[j] = visit(j, product[j]);
    for (int j = 0; j < kBand / kEntries<W>; ++j) visit(below_diagonal + j, 0.0);
    for (int r = 0; r < kBand; ++r) {
      set_coefficient<W>(product->data(), first + r, entry_sum<W>(sums[r]));
    }
  }
}

template <int W>
void Householder<W>::reduce(const Matrices<W>& matrix, const Lanes<W>& factor, Wide* diagonal,
                            Wide* coupling) {
  const int p = p_ = matrix.p();
  const Index longest = registers(p - 1), size = offset(ceil_div(p, kBand) * kBand);
  triangle_.assign(size, 0.0);
  reflectors_.resize(size);
  work_.assign(2 * longest, 0.0);
  for (int i = 0; i < p; ++i) {
    double* row = triangle_[offset(i)].data();
    const Index end = std::min<Index>(p, registers(i) * kEntries<W>);
    for (Index j = 0; j < end; ++j) (factor * matrix(i, j)).store(row + j * W);
  }

  Wide *w = work_.data(), *product = w + longest;
  const Wide* u = w;  // There is no reflector to apply yet.
  coupling[p - 1] = 0.0;
  for (int k = p - 1; k >= 0; --k) {
    checkpoint_if_large(k);
    const Index length = registers(k);
    const Wide* row = &triangle_[offset(k)];
    Wide* next_u = &reflectors_[offset(k)];
    const Wide uk = coefficient<W>(u->data(), k), wk = coefficient<W>(w->data(), k);
    for (Index j = 0; j < length; ++j) next_u[j] = row[j] - uk * w[j] - wk * u[j];
    diagonal[k] = coefficient<W>(next_u->data(), k);
    if (k == 0) break;
    const Wide last = coupling[k - 1] = coefficient<W>(next_u->data(), k - 1);
    std::fill(next_u->data() + (k - 1) * W, next_u->data() + length * kRegister, 0.0);
    if (k == 1) continue;

    Wide cleared = 0.0;
    for (Index j = 0; j < length; ++j) cleared += next_u[j] * next_u[j];
    cleared = entry_sum<W>(cleared);
    const Mask<kRegister> needed = cleared > kTinySquare;
    const Wide norm = times_sign(sqrt(cleared + last * last), last);
    const Wide to_unit = keep(needed, 1.0 / sqrt(norm * (last + norm)));
    coupling[k - 1] = select(needed, -norm, last);
    set_coefficient<W>(next_u->data(), k - 1, last + norm);
    for (Index j = 0; j < length; ++j) next_u[j] *= to_unit;

    pass(k, u, w, next_u, product);
    u = next_u;
    std::swap(w, product);
    const Index shorter = registers(k - 1);
    Wide overlap = 0.0;
    for (Index j = 0; j < shorter; ++j) overlap += u[j] * w[j];
    overlap = 0.5 * entry_sum<W>(overlap);
    for (Index j = 0; j < shorter; ++j) w[j] -= overlap * u[j];
  }
}

template <int W>
void Householder<W>::form(int first, Block* __restrict strip) const {
  const int p = p_;
  const double* u = reflectors_[offset(p - 1)].data();
  Block rows;
  for (int lane = 0; lane < kBlock; ++lane) rows[lane] = first + lane / W;
  Block overlap = 0.0;
  for (int j = 0; j < p; ++j) {
    strip[j] = keep(rows == j, Block(1.0));
    if (j < p - 1) overlap += strip[j] * coefficient<W, kBlock>(u, j);
  }
  for (int k = p - 1; k >= 2; --k) {
    const double* next_u = reflectors_[offset(k - 1)].data();
    Block next_overlap = 0.0;
    for (int j = 0; j < k; ++j) {
      const Block column = strip[j] - overlap * coefficient<W, kBlock>(u, j);
      strip[j] = column;
      next_overlap += column * coefficient<W, kBlock>(next_u, j);
    }
    u = next_u;
    overlap = next_overlap;
  }
}

template class Householder<1>;
template class Householder<kRegister>;

}  // namespace spd
