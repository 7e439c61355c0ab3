#include "means/mean.h"

#include "linalg/matrices.h"
#include "means/accumulate.h"
#include "means/finisher.h"
#include "means/graded.h"
#include "means/weights.h"

namespace spd {
namespace {

constexpr int kStretch = 64;  // Samples whose weights are put on lanes together.

// Adds the samples [begin, end) to the sums, for `lanes` rows of `count` weights.
void add_samples(const Transform& transform, const double* rows, int lanes, Index count,
                 Index begin, Index end, Block* sums) {
  Block weights[kStretch];
  for (Index first = begin; first < end; first += kStretch) {
    const int size = filled(kStretch, first, end);
    for (int j = 0; j < size; ++j) weights[j] = rows[first + j];
    for (int lane = 1; lane < lanes; ++lane) {
      for (int j = 0; j < size; ++j) weights[j][lane] = rows[lane * count + first + j];
    }
    accumulate(weights, &transform.table[first * transform.stride], transform.stride, size, sums);
  }
}

}  // namespace

void weighted_means(const Array& matrices, const Array& weights, Generator generator, double* out,
                    Execution& execution) {
  const Transform transform(matrices, std::move(generator), {}, execution);
  const Index n = matrices.count(), q = transform.stride, size = matrices.size();
  const Index piece = std::max(grain_for(0.7 * q, kStretch), ceil_div(n, 64));

  const auto task = [&](Index begin, Index end) {
    const auto finisher = Finisher::create(transform, weights.count());
    Buffer rows(filled(kBlock, begin, end) * n);
    std::vector<Block> sums;
    for (Index start = begin; start < end; start += kBlock) {
      const int lanes = filled(kBlock, start, end);
      for (int lane = 0; lane < lanes; ++lane) read_weights(weights, start + lane, &rows[lane * n]);
      sums.assign(q * ceil_div(n, piece), 0.0);
      parallel_for(execution, n, piece, [&](Index first, Index last) {
        add_samples(transform, rows.data(), lanes, n, first, last, &sums[first / piece * q]);
      });
      for (Index k = q; k < std::ssize(sums); ++k) sums[k % q] += sums[k];

      const Mask<kBlock> doubtful = finisher->write(sums.data(), 1.0, lanes, out + start * size);
      for (int lane = 0; lane < lanes && any(doubtful); ++lane) {
        if (!doubtful[lane]) continue;
        weights.copy(start + lane, rows.data());  // Before scaling, which may underflow.
        std::vector<LogWeight> terms;
        for (Index i = 0; i < n; ++i) {
          if (rows[i] > 0) terms.push_back({i, std::log2(rows[i])});
        }
        graded_mean(transform, terms, out + (start + lane) * size);
      }
    }
  };
  // A single block leaves the threads to the loop over samples.
  if (weights.count() <= kBlock) {
    task(0, weights.count());
  } else {
    const double cost = n * (1 + 0.05 * q) + spectral_nanoseconds(transform.p);
    parallel_for(execution, weights.count(), grain_for(cost, kBlock), task);
  }
  transform.finish_custom(out, weights.count(), execution);
}

}  // namespace spd
