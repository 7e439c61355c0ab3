#include "linalg/batched/householder.h"

namespace spd {

// A -= u wᵀ + w uᵀ, then product = A next_u, on the pairs that hold the first `rows` rows.
SPD_INLINE void Householder::pass(int rows, const Wide* __restrict u, const Wide* __restrict w,
                                  const Wide* __restrict next_u, Wide* product) {
  for (int i = 0; i < rows; i += 2) {
    Wide* __restrict pair = &triangle_[offset(i)];
    const Wide ui[] = {u[i], u[i + 1]}, wi[] = {w[i], w[i + 1]};
    const Wide next_ui[] = {next_u[i], next_u[i + 1]};
    Wide sums[] = {0.0, 0.0};
    // Updates column j of the pair. Adds what its mirror image gives to entry j of the product.
    const auto visit = [&](Index j, Wide mirrored) {
      const Wide uj = u[j], wj = w[j], next_uj = next_u[j];
      for (int r = 0; r < 2; ++r) {
        const Wide entry = pair[r * length(i) + j] - ui[r] * wj - wi[r] * uj;
        pair[r * length(i) + j] = entry;
        sums[r] += entry * next_uj;
        mirrored += entry * next_ui[r];
      }
      return mirrored;
    };
    for (Index j = 0; j < i; ++j) product[j] = visit(j, product[j]);
    for (int r = 0; r < 2; ++r) visit(i + r, 0.0);  // The diagonal block holds its own mirror.
    for (int r = 0; r < 2; ++r) product[i + r] = sums[r];
  }
}

void Householder::reduce(const Matrices<kRegister>& matrix, const Wide& factor, Wide* diagonal,
                         Wide* coupling) {
  const int p = p_ = matrix.p();
  const Index longest = length(p - 1);
  triangle_.resize(offset(longest), 0.0);
  reflectors_.resize(offset(longest));
  work_.assign(2 * longest, 0.0);
  for (int i = 0; i < p; ++i) {
    Wide* row = &triangle_[offset(i)];
    for (Index j = 0; j < std::min<Index>(p, length(i)); ++j) row[j] = factor * matrix(i, j);
  }

  Wide *w = work_.data(), *product = w + longest;
  const Wide* u = w;  // There is no reflector to apply yet.
  coupling[p - 1] = 0.0;
  for (int k = p - 1; k >= 0; --k) {
    const Wide* row = &triangle_[offset(k)];
    Wide* next_u = &reflectors_[offset(k)];
    const Wide uk = u[k], wk = w[k];
    for (Index j = 0; j <= k; ++j) next_u[j] = row[j] - uk * w[j] - wk * u[j];
    diagonal[k] = next_u[k];
    if (k == 0) break;
    const Wide last = coupling[k - 1] = next_u[k - 1];
    next_u[k] = 0.0;
    if (k == 1) continue;

    Wide cleared = 0.0;
    for (Index j = 0; j < k - 1; ++j) cleared += next_u[j] * next_u[j];
    const Mask<kRegister> needed = cleared > 1e-280;  // Below this, squares lose their digits.
    const Wide norm = times_sign(sqrt(cleared + last * last), last);
    const Wide to_unit = keep(needed, 1.0 / sqrt(norm * (last + norm)));
    coupling[k - 1] = select(needed, -norm, last);
    next_u[k - 1] = last + norm;
    for (Index j = 0; j < k; ++j) next_u[j] *= to_unit;

    pass(k, u, w, next_u, product);
    u = next_u;
    std::swap(w, product);
    Wide overlap = 0.0;
    for (Index j = 0; j < k; ++j) overlap += u[j] * w[j];
    overlap *= 0.5;
    for (Index j = 0; j < k; ++j) w[j] -= overlap * u[j];
  }
}

void Householder::form(int first, StripColumn* __restrict strip) const {
  for (int j = 0; j < p_; ++j) {
    for (int r = 0; r < kStripRows; ++r) strip[j][r] = first + r == j ? 1.0 : 0.0;
  }
  // Each pass applies one reflector, and finds the rows' products with the next.
  const Wide* u = &reflectors_[offset(p_ - 1)];
  StripColumn overlaps;
  for (int r = 0; r < kStripRows; ++r) overlaps[r] = first + r < p_ ? u[first + r] : 0.0;
  for (int k = p_ - 1; k >= 2; --k) {
    const Wide* next_u = &reflectors_[offset(k - 1)];
    StripColumn next_overlaps{0.0, 0.0, 0.0, 0.0};
    for (int j = 0; j < k; ++j) {
      const Wide uj = u[j], next_uj = next_u[j];
      for (int r = 0; r < kStripRows; ++r) {
        const Wide entry = strip[j][r] - overlaps[r] * uj;
        strip[j][r] = entry;
        next_overlaps[r] += entry * next_uj;
      }
    }
    u = next_u;
    overlaps = next_overlaps;
  }
}

}  // namespace spd
