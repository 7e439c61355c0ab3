#include "color/difference.h"

#include "color/ciede2000.h"
#include "color/quadratic.h"

namespace spd {

void split_pairs(const Array& from, const Array& to, Index first, Index count, double* midpoints,
                 double* steps, Execution& execution) {
  parallel_for(execution, count, grain_for(20, kBlock), [&](Index begin, Index end) {
    Block x[3], y[3], midpoint[3];
    for (Index start = begin; start < end; start += kBlock) {
      load_colors(from, first + start, x);
      load_colors(to, first + start, y);
      for (int k = 0; k < 3; ++k) midpoint[k] = 0.5 * (x[k] + y[k]);
      const auto [ll, aa, ab, bb] = ciede2000_metric(midpoint, {});
      // The root of a 2 x 2 matrix A is (A + s I) / sqrt(tr A + 2s), where s² = det A.
      const Block s = sqrt(aa * bb - ab * ab), norm = 1.0 / sqrt(aa + bb + 2.0 * s);
      const Block da = (y[1] - x[1]) * norm, db = (y[2] - x[2]) * norm;
      const Block step[3] = {sqrt(ll) * (y[0] - x[0]), (aa + s) * da + ab * db,
                             ab * da + (bb + s) * db};
      store_records(midpoint, 3, filled(kBlock, start, end), midpoints + 3 * start);
      store_records(step, 3, filled(kBlock, start, end), steps + 3 * start);
    }
  });
}

void pair_differences(const double* departures, const double* steps, Index count, double scale,
                      double exponent, double* out, Execution& execution) {
  parallel_for(execution, count, grain_for(10, kBlock), [&](Index begin, Index end) {
    Block departure[9], step[3];
    for (Index start = begin; start < end; start += kBlock) {
      const int lanes = filled(kBlock, start, end);
      load_records(departures + 9 * start, 9, lanes, departure);
      load_records(steps + 3 * start, 3, lanes, step);
      const Block size = normalise(step, 3);
      const Block length = size * sqrt(bilinear(3, step, departure, step));
      const Block difference = keep(length > 0.0, scale * pow(length, exponent));
      store_records(&difference, 1, lanes, out + start);
    }
  });
}

}  // namespace spd
