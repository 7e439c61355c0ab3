#include "color/ellipsoids.h"

#include "color/formulas.h"
#include "color/quadratic.h"
#include "spd/reader.h"

namespace spd {
namespace {

// One block of an array's items. An item that stands for all of them is read only once.
class Items {
 public:
  explicit Items(const Array& source) : source_(source), repeats_(source.repeats_one_item()) {
    if (repeats_) source.load(0, numbers_);
  }
  const Block* at(Index start) {
    if (!repeats_) source_.load(start, numbers_);
    return numbers_;
  }

 private:
  const Array& source_;
  const bool repeats_;
  Block numbers_[9];
};

template <class Task>
void for_each_task(Execution& execution, const Array& items, Task&& task) {
  parallel_for(execution, items.count(), grain_for(10, kBlock), task);
}

}  // namespace

void ellipsoid_distances(const Array& matrices, const Array& centers, const Array& samples,
                         double* out, Execution& execution) {
  const int p = matrices.columns();
  for_each_task(execution, samples, [&](Index begin, Index end) {
    Items matrix(matrices), center(centers), sample(samples);
    for (Index start = begin; start < end; start += kBlock) {
      const Block *from = center.at(start), *to = sample.at(start);
      Block step[3];
      for (int i = 0; i < p; ++i) step[i] = to[i] - from[i];
      const Block distance = sqrt(abs(bilinear(p, step, matrix.at(start), step)));
      if (const Mask<kBlock> held = is_finite(distance); !all(held)) {
        samples.require_finite(start + first_lane(~held));
        samples.refuse(start + first_lane(~held), "is too large; rescale it");
      }
      store_records(&distance, 1, filled(kBlock, start, end), out + start);
    }
  });
}

void ellipsoid_limits(const Array& matrices, const Array& centers, const Array& radii, Limit limit,
                      bool turn_with_hue, double* out, Execution& execution) {
  const int p = matrices.columns();
  for_each_task(execution, matrices, [&](Index begin, Index end) {
    Items matrix(matrices), center(centers), radius(radii);
    for (Index start = begin; start < end; start += kBlock) {
      const Block *m = matrix.at(start), *ab = center.at(start) + p - 2;
      const auto [chroma, cosine, sine] = turn_with_hue ? Polar(ab[0], ab[1]) : Polar(1.0, 0.0);
      const Block frame[3][3] = {{1.0, 0.0, 0.0}, {0.0, cosine, sine}, {0.0, -sine, cosine}};
      const auto in_frame = [&](int i, int j) {
        return bilinear(p, frame[3 - p + i] + (3 - p), m, frame[3 - p + j] + (3 - p));
      };
      Block widths[3];
      for (int k = 0; k < p; ++k) widths[k] = 1.0 / sqrt(in_frame(k, k));
      if (limit != Limit::kIntercepts) {
        // In units of the intercepts the matrix is [1 x y; x 1 z; y z 1].
        const auto coupling = [&](int i, int j) {
          return j < p ? in_frame(i, j) * widths[i] * widths[j] : Block(0.0);
        };
        const Block x = coupling(0, 1), y = coupling(0, 2), z = coupling(1, 2);
        const Block worst_corner = p + 2.0 * max(x + abs(y + z), abs(y - z) - x);
        const Block minors[3] = {1.0 - z * z, 1.0 - y * y, 1.0 - x * x};
        const Block determinant = minors[2] * minors[1] - (z - x * y) * (z - x * y);
        for (int k = 0; k < p; ++k) {
          widths[k] *= sqrt(limit == Limit::kBounding ? minors[k] / determinant : 1 / worst_corner);
        }
      }
      const Block r = *radius.at(start);
      for (int k = 0; k < p; ++k) widths[k] *= r;
      store_records(widths, p, filled(kBlock, start, end), out + start * p);
    }
  });
}

void map_ellipsoids(const Array& matrices, const Array& maps, bool image, double* out,
                    Execution& execution) {
  const int p = matrices.columns(), k = static_cast<int>(maps.size() / p);
  for_each_task(execution, matrices, [&](Index begin, Index end) {
    Items map(maps);
    Matrices<kBlock> matrix(p), result(k);
    Cholesky<kBlock> of_matrix(p), of_result(k);
    for (Index start = begin; start < end; start += kBlock) {
      matrices.load(start, matrix.data());
      if (image) {
        of_matrix.factor(matrix);
        of_matrix.invert(matrix);
      }
      const Block* rows = map.at(start);
      for (int i = 0; i < k; ++i) {
        for (int j = 0; j <= i; ++j) {
          result.set_symmetric(i, j, bilinear(p, rows + i * p, matrix.data(), rows + j * p));
        }
      }
      of_result.factor(result);
      if (const Mask<kBlock> sound = is_definite(result, of_result); !all(sound)) {
        maps.require_finite(start + first_lane(~sound));
        maps.refuse(start + first_lane(~sound),
                    "flattens its ellipsoid; the new coordinates must be independent");
      }
      if (image) of_result.invert(result);
      result.store(out, start, filled(kBlock, start, end));
    }
  });
}

}  // namespace spd
