#include "regression/predictor.h"

namespace spd {

void Predictor::answer(const Queries& queries, Index begin, Index end, double* out) {
  std::vector<double> waiting(queries.rows ? kBlock * size : 0);
  for (Index first = begin; first < end; first += kBlock) {
    double* stack = queries.rows ? waiting.data() : out + first * size;
    start(stack);
    weigher_.locate(queries, first);
    const Block total = weigher_.for_each_leaf(
        [&](Index sample, int count, const Block* weights) { add(sample, count, weights); });
    const int lanes = filled(kBlock, first, end);
    const Mask<kBlock> doubtful = finish(total, lanes, stack);
    if (!any(doubtful) && !queries.rows) continue;
    for (int lane = 0; lane < lanes; ++lane) {
      double* result = stack + lane * size;
      if (doubtful[lane]) graded_mean(transform_, weigher_.neighbourhood.log_weights(lane), result);
      if (queries.rows) std::copy_n(result, size, out + queries.rows[first + lane] * size);
    }
  }
}

}  // namespace spd
