#include "regression/predictor.h"

namespace spd {

template <class Number>
Number Predictor::sum_expanded(Number* sums) const {
  const Index n = kernel_.design.n;
  Block room[kLeaf + 1];
  for (int k = 0; k < kLeaf / kBlock; ++k) room[k] = 0.0;  // Whole blocks go through exp.
  Number *weights = reinterpret_cast<Number*>(room), total = 0.0;
  for (Index begin = 0; begin < n; begin += kLeaf) {
    if (begin % (256 * kLeaf) == 255 * kLeaf) checkpoint();
    const int count = filled(kLeaf, begin, n);
    total += kernel_.expansion.weigh(weigher_.neighbourhood.probe, monomials_.data(), begin, count,
                                     weights);
    add(begin, count, weights, sums);
  }
  return total;
}

Block Predictor::sum_probe(int lanes) {
  if (!may_expand_ ||
      !kernel_.expansion.covers(weigher_.neighbourhood.probe, cutoff_, monomials_.data())) {
    weigher_.locate();
    return weigher_.for_each_leaf(
        [&](Index sample, int count, const Block* weights) { add(sample, count, weights); });
  }
  if (lanes > 1) return sum_expanded(sums_.data());
  std::vector<double> sums(sums_.size(), 0.0);
  const double total = sum_expanded(sums.data());
  for (std::size_t k = 0; k < sums.size(); ++k) sums_[k] = sums[k];
  return total;
}

void Predictor::answer(const Queries& queries, Index begin, Index end, double* out) {
  std::vector<double> waiting(queries.rows ? kBlock * size : 0);
  for (Index first = begin; first < end; first += kBlock) {
    double* stack = queries.rows ? waiting.data() : out + first * size;
    start(stack);
    queries.load(first, weigher_.neighbourhood.probe);
    const int lanes = filled(kBlock, first, end);
    const Block total = sum_probe(lanes);
    const Mask<kBlock> doubtful = finish(total, lanes, stack);
    if (!any(doubtful) && !queries.rows) continue;
    for (int lane = 0; lane < lanes; ++lane) {
      double* result = stack + lane * size;
      if (doubtful[lane])
        high_power_mean(transform_, weigher_.neighbourhood.log_weights(lane), result);
      if (queries.rows) std::copy_n(result, size, out + queries.rows[first + lane] * size);
    }
  }
}

}  // namespace spd
