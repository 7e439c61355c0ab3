#include "means/mean.h"

#include "linalg/matrices.h"
#include "means/accumulate.h"
#include "means/high_power.h"
#include "means/phi_inverse.h"
#include "means/weights.h"

namespace spd {
namespace {

constexpr int kStretch = 64;  // Samples whose rows of the table stay in cache together.
constexpr int kFewRows = 4;   // Up to here, rows of weights go one by one.

// The sums for the rows of weights from `start` on. `room` holds the weights meanwhile.
template <class Number>
std::vector<Number> sum_rows(const PhiTable& table, const Array& weights, Index start, Buffer& room,
                             Execution& execution) {
  const Index n = weights.size(), q = table.stride;
  const Index piece =
      std::max(grain_for((0.15 + sizeof(Number) / 200.0) * q, kStretch), ceil_div(n, 64));
  Number* row = reinterpret_cast<Number*>(room.data());
  read_weights(weights, start, row);
  std::vector<Number> sums(q * ceil_div(n, piece), 0.0);
  parallel_for(execution, n, piece, [&](Index begin, Index end) {
    std::vector<Number> own(q, 0.0);  // Apart, so that threads share no cache line.
    for (Index first = begin; first < end; first += kStretch) {
      accumulate(row + first, &table.rows[first * q], q, filled(kStretch, first, end), own.data());
    }
    std::ranges::copy(own, &sums[begin / piece * q]);
  });
  for (Index k = q; k < std::ssize(sums); ++k) sums[k % q] += sums[k];
  return sums;
}

}  // namespace

void weighted_means(const Array& matrices, const Array& weights, Generator generator, double* out,
                    Execution& execution) {
  const PhiTable table(matrices, std::move(generator), {}, execution);
  const Index n = matrices.count(), q = table.stride, size = matrices.size();

  const auto task = [&](Index begin, Index end) {
    const auto inverse = PhiInverse::create(table, weights.count());
    Buffer rows((end - begin > kFewRows ? kBlock : 1) * n);
    std::vector<Block> sums(q);
    for (Index start = begin; start < end; start += kBlock) {
      const int lanes = filled(kBlock, start, end);
      if (lanes > kFewRows) sums = sum_rows<Block>(table, weights, start, rows, execution);
      for (int lane = 0; lanes <= kFewRows && lane < lanes; ++lane) {
        const auto own = sum_rows<double>(table, weights, start + lane, rows, execution);
        for (Index k = 0; k < q; ++k)
          std::fill(sums[k].data() + lane, sums[k].data() + kBlock, own[k]);
      }
      const Mask<kBlock> doubtful = inverse->apply(sums.data(), 1.0, lanes);
      for (int lane = 0; lane < lanes && any(doubtful); ++lane) {
        if (!doubtful[lane]) continue;
        weights.copy(start + lane, rows.data());  // Before scaling, which may underflow.
        std::vector<LogWeight> terms;
        for (Index i = 0; i < n; ++i) {
          if (rows[i] > 0) terms.push_back({i, std::log2(rows[i])});
        }
        high_power_mean(table, terms, lane, sums.data());
      }
      store_symmetric(sums.data(), table.p, lanes, out + start * size);
    }
  };
  // A single block leaves the threads to the loop over samples.
  if (weights.count() <= kBlock) {
    task(0, weights.count());
  } else {
    const double cost = n * (1 + 0.05 * q) + spectral_nanoseconds(table.p);
    parallel_for(execution, weights.count(), grain_for(cost, kBlock), task);
  }
  table.invert_custom(out, weights.count(), execution);
}

}  // namespace spd
