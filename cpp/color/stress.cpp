#include "color/stress.h"

#include <vector>

#include "simd/elementary.h"

namespace spd {
namespace {

using Narrow = Lanes<2 * kRegister>;  // Three running totals of these stay in registers.
using Triple = std::array<Narrow, 3>;
constexpr int kWidth = 2 * kRegister;

// Lanes past the end are zero, which changes neither a sum nor a maximum.
SPD_INLINE Narrow load(const double* values, Index start, Index end) {
  if (!values) return 1.0;
  if (start + kWidth <= end) return Narrow::load(values + start);
  Narrow last = 0.0;
  for (Index i = start; i < end; ++i) last[static_cast<int>(i - start)] = values[i];
  return last;
}

}  // namespace

double stress(const double* predicted, const double* visual, const double* weights, Index count,
              Execution& execution) {
  const Index grain = grain_for(0.4, kWidth);
  // Combines the three terms(e, v, w) over all pairs, lane by lane.
  const auto reduce = [&](auto combine, auto terms) {
    const auto add = [&](Triple& total, const Triple& next) {
      for (int k = 0; k < 3; ++k) total[k] = combine(total[k], next[k]);
    };
    std::vector<Triple> parts(ceil_div(count, grain));
    parallel_for(execution, count, grain, [&](Index begin, Index end) {
      Triple part{0.0, 0.0, 0.0};
      for (Index i = begin; i < end; i += kWidth) {
        add(part, terms(load(predicted, i, end), load(visual, i, end), load(weights, i, end)));
      }
      parts[begin / grain] = part;
    });
    Triple total{0.0, 0.0, 0.0};
    for (const Triple& part : parts) add(total, part);
    return total;
  };

  const auto larger = [](const Narrow& a, const Narrow& b) { return max(a, b); };
  const Triple largest = reduce(larger, [](const Narrow& e, const Narrow& v, const Narrow& w) {
    const auto checked = [](const Narrow& x) { return select(x >= 0.0, x, kInfinity); };
    return Triple{checked(e), checked(v), checked(w)};
  });
  Triple unit;
  for (int k = 0; k < 3; ++k) {
    if (!all(is_finite(largest[k]))) return std::numeric_limits<double>::quiet_NaN();
    unit[k] = binade_inverse(binade(Narrow(lane_max(largest[k]))));
  }
  const auto weighted_ratio = [&](auto terms) {
    const Triple sums = reduce(std::plus{}, [&](const Narrow& e, const Narrow& v, const Narrow& w) {
      const auto [above, below] = terms(e * unit[0], v * unit[1]);
      return Triple{w * unit[2] * above, w * unit[2] * below, 0.0};
    });
    return lane_sum(sums[0]) / lane_sum(sums[1]);
  };
  const double f =
      weighted_ratio([](const Narrow& e, const Narrow& v) { return std::pair{e * v, e * e}; });
  return 100 * std::sqrt(weighted_ratio([f](const Narrow& e, const Narrow& v) {
           return std::pair{(f * e - v) * (f * e - v), v * v};
         }));
}

}  // namespace spd
