#include "linalg/tridiagonal.h"

#include <stdexcept>

namespace spd {
namespace {

using Number = TridiagonalSolver::Number;

constexpr double kNegligible = 0.25 * kEpsilon;
constexpr double kTinySquare = 1e-280;
constexpr int kMostSweeps = 100;  // For one eigenvalue; two or three are typical.
constexpr int kStrip = 4;

}  // namespace

void TridiagonalSolver::solve(Matrices<kRegister>& matrix, Number* values,
                              Matrices<kRegister>* vectors) {
  coupling_.resize(matrix.p());
  work_.resize(kStrip * matrix.p());
  reduce(matrix, values);
  diagonalise(matrix.p(), values, vectors != nullptr);
  if (vectors) form_vectors(matrix, *vectors);
}

// Works on the lower triangle from the last row up. Row k is left holding v, where I - v vᵀ is the
// reflector that cleared it.
void TridiagonalSolver::reduce(Matrices<kRegister>& matrix, Number* diagonal) {
  const int p = matrix.p();
  Number* __restrict w = work_.data();
  for (int k = p - 1; k >= 2; --k) {
    Number* __restrict v = &matrix(k, 0);
    Number cleared = 0.0;
    for (int j = 0; j < k - 1; ++j) cleared += v[j] * v[j];
    const Mask<kRegister> needed = cleared > kTinySquare;
    const Number last = v[k - 1], norm = times_sign(sqrt(cleared + last * last), last);
    coupling_[k - 1] = select(needed, -norm, last);
    v[k - 1] = last + norm;
    const Number factor = keep(needed, 1.0 / sqrt(norm * v[k - 1]));
    for (int j = 0; j < k; ++j) v[j] *= factor;

    for (int i = 0; i < k; ++i) {  // w = A v
      const Number* __restrict row = &matrix(i, 0);
      const Number vi = v[i];
      Number sums[2] = {row[i] * vi, 0.0};
      const auto visit = [&](int j, Number& sum) {
        sum += row[j] * v[j];
        w[j] += row[j] * vi;
      };
      for (int j = 0; j + 1 < i; j += 2) visit(j, sums[0]), visit(j + 1, sums[1]);
      if (i % 2) visit(i - 1, sums[1]);
      w[i] = sums[0] + sums[1];
    }
    Number overlap = 0.0;
    for (int j = 0; j < k; ++j) overlap += v[j] * w[j];
    for (int j = 0; j < k; ++j) w[j] -= 0.5 * overlap * v[j];
    for (int i = k - 1; i >= 0; --i) {
      Number* __restrict row = &matrix(i, 0);
      const Number vi = v[i], wi = w[i];
      for (int j = 0; j <= i; ++j) row[j] = row[j] - vi * w[j] - wi * v[j];
    }
  }
  coupling_[0] = matrix(1, 0);
  coupling_[p - 1] = 0.0;
  for (int i = 0; i < p; ++i) diagonal[i] = matrix(i, i);
}

void TridiagonalSolver::diagonalise(int p, Number* __restrict diagonal, bool record) {
  Number* __restrict coupling = coupling_.data();
  rotations_.clear();
  sweeps_.clear();
  for (int top = 0; top < p - 1; ++top) {
    for (int sweep = 0;; ++sweep) {
      // Each lane's unreduced block runs from `top` to its own `bottom`.
      Number bottom = top, corner = diagonal[top];
      Mask<kRegister> open = ~std::uint64_t{0};
      int end = top;
      for (; any(open &= abs(coupling[end]) > kNegligible); ++end) {
        bottom += keep(open, Number(1.0));
        corner = select(open, diagonal[end + 1], corner);
      }
      if (end == top) break;
      if (sweep == kMostSweeps) throw std::runtime_error("the eigensolver did not converge");

      const Number gap = 0.5 * (diagonal[top + 1] - diagonal[top]);
      const Number square = coupling[top] * coupling[top];
      const Number wilkinson =
          diagonal[top] - square / (gap + times_sign(sqrt(gap * gap + square), gap));
      Number lead = corner - wilkinson, cosine = 1.0, sine = 1.0, carry = 0.0;
      for (int i = end - 1; i >= top; --i) {
        const Mask<kRegister> inside = bottom > i;
        const Number bulge = sine * coupling[i], side = cosine * coupling[i];
        const Number length_squared = bulge * bulge + lead * lead;
        const Mask<kRegister> turns = inside & (length_squared > kTinySquare);
        // The division runs beside the square root, not after it.
        const Number length = sqrt(length_squared), inverse = length * (1.0 / length_squared);
        const Number s = keep(turns, bulge * inverse), c = select(turns, lead * inverse, 1.0);
        const Number below = diagonal[i + 1] - carry;
        const Number mixed = (diagonal[i] - below) * s + 2.0 * side * c;
        coupling[i + 1] = select(inside, keep(bottom > i + 1, length), coupling[i + 1]);
        carry = s * mixed;
        diagonal[i + 1] = below + carry;
        lead = select(inside, c * mixed - side, lead);
        sine = select(inside, s, 1.0);
        cosine = c;
        if (record) rotations_.push_back({c, s});
      }
      diagonal[top] -= carry;
      coupling[top] = keep(bottom > top, lead);
      if (record) sweeps_.push_back({top, end});
    }
  }
}

// The rows of the result are independent, so a few at a time go through every reflector and
// rotation while they stay in the first-level cache.
void TridiagonalSolver::form_vectors(const Matrices<kRegister>& reflectors,
                                     Matrices<kRegister>& vectors) {
  const int p = vectors.p();
  auto* __restrict strip = reinterpret_cast<Number(*)[kStrip]>(work_.data());
  for (int first = 0; first < p; first += kStrip) {
    for (int j = 0; j < p; ++j) {
      for (int r = 0; r < kStrip; ++r) strip[j][r] = j == first + r ? 1.0 : 0.0;
    }
    for (int k = p - 1; k >= 2; --k) {
      const Number* __restrict v = &reflectors(k, 0);
      Number overlap[kStrip] = {0.0, 0.0, 0.0, 0.0};
      for (int j = 0; j < k; ++j) {
        for (int r = 0; r < kStrip; ++r) overlap[r] += strip[j][r] * v[j];
      }
      for (int j = 0; j < k; ++j) {
        const Number vj = v[j];
        for (int r = 0; r < kStrip; ++r) strip[j][r] -= overlap[r] * vj;
      }
    }
    const Rotation* rotation = rotations_.data();
    for (const Sweep sweep : sweeps_) {
      Number held[kStrip];
      for (int r = 0; r < kStrip; ++r) held[r] = strip[sweep.end][r];
      for (int i = sweep.end - 1; i >= sweep.begin; --i) {
        const auto [cosine, sine] = *rotation++;
        for (int r = 0; r < kStrip; ++r) {
          const Number entry = strip[i][r];
          strip[i + 1][r] = sine * entry + cosine * held[r];
          held[r] = cosine * entry - sine * held[r];
        }
      }
      for (int r = 0; r < kStrip; ++r) strip[sweep.begin][r] = held[r];
    }
    for (int r = 0; r < std::min(kStrip, p - first); ++r) {
      for (int j = 0; j < p; ++j) vectors(first + r, j) = strip[j][r];
    }
  }
}

}  // namespace spd
