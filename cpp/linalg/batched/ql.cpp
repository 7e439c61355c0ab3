#include "linalg/batched/ql.h"

#include <stdexcept>

namespace spd {
namespace {

constexpr int kMostSweeps = 100;        // For one eigenvalue; one to three are typical.
constexpr double kLeastCosine = 1e-18;  // Raising a cosine to this is below rounding.
constexpr double kLeastScale = 1e-100;  // One more sweep then keeps every product in range.

// Whether an off-diagonal entry still has to be reduced. One below the rounding of the diagonal is
// dropped: no shift could separate its two eigenvalues, and the sweeps would never end.
SPD_INLINE Mask<kRegister> matters(const Wide& coupling, const Wide& above, const Wide& below) {
  return abs(coupling) > kEpsilon * max(max(abs(above), abs(below)), 0.125);
}

// A power of two within a factor 2 of 1/√x.
SPD_INLINE Wide rough_inverse_root(const Wide& x) {
  const Bits<kRegister> bits = (Bits<kRegister>(std::uint64_t{3 * 1023} << 52) - x.bits()) >> 1;
  return Wide::from_bits(bits & std::uint64_t{0x7ff} << 52);
}

// One rotation on one row of a strip. `held` is its entry in column i + 1 before, and in column i
// after. Returns its finished entry in column i + 1.
SPD_INLINE Wide rotate(Wide& held, const Wide& entry, const Wide* coefficients) {
  const Wide finished = held + coefficients[0] * entry;
  held = entry - coefficients[1] * held;
  return finished;
}

// Applies the rest of a sweep, whose column `from` is `held` in registers.
SPD_INLINE void finish(StripColumn& held, int from, int begin, const Wide* __restrict coefficients,
                       StripColumn* __restrict strip) {
  for (int i = from - 1; i >= begin; --i, coefficients += 2) {
    for (int r = 0; r < kStripRows; ++r)
      strip[i + 1][r] = rotate(held[r], strip[i][r], coefficients);
  }
  strip[begin] = held;
}

}  // namespace

Wide* Ql::record(Step step) {
  steps_.push_back(step);
  const Index start = used_;
  used_ += (step.scales ? 1 : 2) * (step.end - step.begin);
  if (used_ > std::ssize(coefficients_)) coefficients_.resize(used_ + used_ / 4 + 64);
  return &coefficients_[start];
}

// One lane whose scales near underflow makes every lane flush. Multiplying by a power of two is
// exact, so that changes no other lane's result. Only the last flush applies the scales wholly.
void Ql::flush_scales(bool wholly) {
  const int p = static_cast<int>(scales_.size());
  Wide* to = record({0, p, true});
  for (int j = 0; j < p; ++j) {
    const Wide part = binade(abs(scales_[j]));
    to[j] = wholly ? scales_[j] : part;
    scales_[j] *= binade_inverse(part);
  }
}

// Each lane's unreduced block runs from `top` to its own `bottom`, where the diagonal is `corner`.
template <bool WithVectors>
SPD_INLINE void Ql::sweep(int top, int end, Wide bottom, Wide corner, Wide* __restrict diagonal,
                          Wide* __restrict coupling) {
  Wide* __restrict to = WithVectors ? record({top, end, false}) : nullptr;
  Wide* __restrict scales = scales_.data();
  const Wide gap = 0.5 * (diagonal[top + 1] - diagonal[top]);
  const Wide square = coupling[top] * coupling[top];
  const Wide shift = diagonal[top] - square / (gap + times_sign(sqrt(gap * gap + square), gap));

  // The next pivot is pivot / norm, and the last cosine is previous / norm.
  Wide pivot = corner - shift, previous = 1.0, norm = 1.0, norm_squared = 1.0, inverse_norm = 1.0;
  Wide sine = 0.0, carry = pivot, least_scale = 1.0;
  for (int i = end - 1; i >= top; --i) {
    const Mask<kRegister> inside = bottom > i;
    const Wide entry = keep(inside, coupling[i]), entry_squared = entry * entry;
    const Wide lead = select(inside, pivot, 1.0);
    const Wide length_squared = lead * lead + entry_squared * norm_squared;
    const Wide rescale = rough_inverse_root(length_squared), side = entry * norm * rescale;
    pivot = (lead * (diagonal[i] - shift) - entry_squared * previous) * rescale;
    previous = lead * rescale;
    norm_squared = length_squared * rescale * rescale;
    norm = sqrt(norm_squared);
    coupling[i + 1] =
        select(inside, sine * inverse_norm * binade_inverse(rescale) * norm, coupling[i + 1]);
    inverse_norm = 1.0 / norm;
    sine = side * inverse_norm;
    const Wide cosine = previous * inverse_norm, next_carry = cosine * (pivot * inverse_norm);
    diagonal[i + 1] = select(inside, carry + (diagonal[i] - next_carry), diagonal[i + 1]);
    carry = next_carry;

    if constexpr (WithVectors) {
      const Wide factor = times_sign(max(abs(cosine), kLeastCosine), cosine);
      const Wide left = scales[i], right = scales[i + 1], ratio = sine / (factor * left * right);
      *to++ = ratio * left * left;
      *to++ = ratio * right * right;
      scales[i] = left * factor;
      scales[i + 1] = right * factor;
      least_scale = min(least_scale, abs(scales[i + 1]));
    }
  }
  diagonal[top] = select(bottom > top, shift + carry, diagonal[top]);
  coupling[top] = keep(bottom > top, sine * (pivot * inverse_norm));
  if (WithVectors && any(min(least_scale, abs(scales[top])) < kLeastScale)) flush_scales(false);
}

void Ql::diagonalise(int p, Wide* diagonal, Wide* coupling, bool with_vectors) {
  steps_.clear();
  used_ = 0;
  if (with_vectors) {
    scales_.assign(p, 1.0);
    steps_.reserve(4 * p);
    coefficients_.reserve(Index{3} * p * p + 64);
  }
  for (int top = 0; top < p - 1; ++top) {
    for (int count = 0;; ++count) {
      Wide bottom = top, corner = diagonal[top];
      Mask<kRegister> open = ~std::uint64_t{0};
      int end = top;
      for (; end < p - 1; ++end) {
        if (!any(open &= matters(coupling[end], diagonal[end], diagonal[end + 1]))) break;
        bottom += keep(open, Wide(1.0));
        corner = select(open, diagonal[end + 1], corner);
      }
      if (end == top) break;
      if (count == kMostSweeps) throw std::runtime_error("the eigensolver did not converge");
      if (with_vectors) {
        sweep<true>(top, end, bottom, corner, diagonal, coupling);
      } else {
        sweep<false>(top, end, bottom, corner, diagonal, coupling);
      }
    }
  }
  if (with_vectors) flush_scales(true);
}

void Ql::apply(StripColumn* __restrict strip) const {
  const Wide* __restrict next = coefficients_.data();
  for (auto step = steps_.begin(); step != steps_.end(); ++step) {
    const auto [begin, end, scales] = *step;
    if (scales) {
      for (int j = begin; j < end; ++j, ++next) {
        for (Wide& entry : strip[j]) entry *= *next;
      }
      continue;
    }
    const Wide* __restrict own = next;
    next += 2 * (end - begin);
    StripColumn held = strip[end], behind;
    const Step follower = step[1];  // The last step is never a sweep.
    if (follower.scales || follower.end != end || follower.begin < begin) {
      finish(held, end, begin, own, strip);
      continue;
    }

    // Stores are the bottleneck. Applying the next sweep too, one column behind, halves them.
    for (int r = 0; r < kStripRows; ++r) {
      behind[r] = rotate(held[r], strip[end - 1][r], own);
    }
    int i = end - 1;
    for (own += 2; i > begin && i >= follower.begin; --i, own += 2, next += 2) {
      for (int r = 0; r < kStripRows; ++r) {
        const Wide column = rotate(held[r], strip[i - 1][r], own);
        strip[i + 1][r] = rotate(behind[r], column, next);
      }
    }
    finish(held, i, begin, own, strip);
    finish(behind, i + 1, follower.begin, next, strip);
    next += 2 * (i + 1 - follower.begin);
    ++step;
  }
}

}  // namespace spd
