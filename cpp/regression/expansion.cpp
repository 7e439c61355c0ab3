#include "regression/expansion.h"

#include <mutex>

#include "regression/neighbourhood.h"

namespace spd {
namespace {

constexpr int kMostShapedAxes = 8;  // The coefficients of a shaped kernel cost d³ for each sample.
constexpr double kLeastAmplitude = -100;
constexpr double kCutoffs = 6;  // The bound on the terms is about this many times a typical one.
constexpr int kTogether = 3;    // Samples that share the loads of the monomials.

[[gnu::noinline]] void exponentiate(Block* numbers, int count) {
  for (int j = 0; j < count; ++j) numbers[j] = exp2_in_range(numbers[j]);
}

}  // namespace

Expansion::Expansion(const Kernel& kernel, Execution& execution) {
  const Design& design = kernel.design;
  const int d = design.d;
  const bool shaped = kernel.is_shaped();
  if (design.n <= kLeaf && d <= kLargestUnrolled) return;  // Differences cost no more.
  if ((shaped && d > kMostShapedAxes) || std::ranges::min(kernel.amplitudes) < kLeastAmplitude)
    return;
  design_ = &design;
  size_ = d + (shaped ? packed_size(d) : 0);
  for (int k = 0; k < d; ++k) centre_.push_back(0.5 * design.low(0)[k] + 0.5 * design.high(0)[k]);

  const Index stride = size_ + 2;
  rows_ = Buffer((design.n + kTogether) * stride);
  std::fill_n(&rows_[design.n * stride], kTogether * stride, 0.0);
  std::mutex mutex;
  parallel_for(execution, design.n, grain_for(3.0 * stride), [&](Index begin, Index end) {
    double squared_radius = 0, stiffest = 1e-300;
    for (Index i = begin; i < end; ++i) {
      double *row = &rows_[i * stride], *linear = row + 2, *quadratic = linear + d;
      std::fill_n(row, stride, 0.0);
      row[0] = kernel.amplitudes[i];
      double square = 0, trace = 0;
      for (int r = 0; r < d; ++r) {
        const double term = kernel.whitened(centre_.data(), i, r);
        row[1] -= term * term;
        square += std::pow(design.point(i)[r] - centre_[r], 2);
        for (int a = shaped ? 0 : r; a <= r; ++a) {
          const double entry = kernel.whitener(i, r, a);
          linear[a] -= 2 * term * entry;
          trace += entry * entry;
          for (int b = 0; shaped && b <= a; ++b) {
            quadratic[packed_size(a) + b] -= (a == b ? 1 : 2) * entry * kernel.whitener(i, r, b);
          }
        }
      }
      squared_radius = std::max(squared_radius, square);
      stiffest = std::max(stiffest, shaped ? trace : 1);
    }
    const std::lock_guard lock(mutex);
    radius_ = std::max(radius_, std::sqrt(squared_radius));
    stiffest_ = std::max(stiffest_, stiffest);
  });
}

bool Expansion::covers(const Probe& probe, double cutoff, Block* monomials) const {
  if (!design_) return false;
  const int d = design_->d;
  const double reach = std::sqrt(kCutoffs * cutoff / (probe.steepness * stiffest_)) - radius_;
  if (!(reach > 0)) return false;
  Block square = 0.0;
  for (int k = 0; k < d; ++k) square += (probe.x[k] - centre_[k]) * (probe.x[k] - centre_[k]);
  if (!all(square < reach * reach)) return false;
  for (int k = 0; k < d; ++k) {
    monomials[k] = probe.steepness * (probe.x[k] - centre_[k]);
    for (int b = 0; size_ > d && b <= k; ++b) {
      monomials[d + packed_size(k) + b] = monomials[k] * (probe.x[b] - centre_[b]);
    }
  }
  return true;
}

template <class Number>
Number Expansion::weigh(const Probe& probe, const Block* __restrict monomials, Index begin,
                        int count, Number* __restrict out) const {
  const auto own = [](const Block& x) -> const Number& {
    return *reinterpret_cast<const Number*>(&x);
  };
  const double steepness = probe.steepness;
  with_dimension(size_, [&](auto size) {
    // A few monomials stay in registers instead.
    constexpr int kStep = std::is_same_v<decltype(size), int> ? kTogether : 1;
    const Index stride = size + 2;
    const double* rows = &rows_[begin * stride];
    for (int j = 0; j < count; j += kStep, rows += kStep * stride) {
      Number sums[kStep];
      for (int c = 0; c < kStep; ++c) sums[c] = rows[c * stride] + steepness * rows[c * stride + 1];
      for (int k = 0; k < size; ++k) {
        for (int c = 0; c < kStep; ++c) sums[c] += own(monomials[k]) * rows[c * stride + k + 2];
      }
      for (int c = 0; c < kStep; ++c) out[j + c] = sums[c];
    }
  });
  exponentiate(reinterpret_cast<Block*>(out), ceil_div(count * sizeof(Number), sizeof(Block)));
  for (int j = 0, end = probe.may_leave_out(*design_, begin) ? count : 0; j < end; ++j) {
    const Block kept = keep(~(probe.group == design_->groups[begin + j]), Block(out[j]));
    out[j] = own(kept);
  }
  Number total = out[0];
  for (int j = 1; j < count; ++j) total += out[j];
  return total;
}

template Block Expansion::weigh(const Probe&, const Block*, Index, int, Block*) const;
template double Expansion::weigh(const Probe&, const Block*, Index, int, double*) const;

}  // namespace spd
