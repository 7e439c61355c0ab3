// The second and third stages of the pipeline: the weights at a block of queries, and their sum
// with the model's table. The two are one call, so that a leaf's weights never leave the cache.
#pragma once

#include "means/accumulate.h"
#include "regression/model.h"
#include "regression/queries.h"

namespace spd {

using FloatBlock = Lanes<kBlock, float>;

// One thread's workspace for one strategy, in float64 or float32.
template <class T = double>
class Weights {
 public:
  virtual ~Weights() = default;

  // Adds Σ wᵢ Tᵢ to `sums` and Σ wᵢ to `total`, where the weights of kernel regression may have any
  // common factor in each lane. A strategy may decline a block, and then changes neither.
  virtual bool sum(QueryBlock& block, Lanes<kBlock, T>* sums, Lanes<kBlock, T>& total) = 0;
};

// Adds the terms of samples [begin, begin + count).
template <class Number>
SPD_INLINE void add_terms(const PhiTable& table, Index begin, int count, const Number* weights,
                          Number* sums) {
  if (table.stride > 1000) checkpoint();
  accumulate(weights, &table.rows[begin * table.stride], table.stride, count, sums);
}

}  // namespace spd
