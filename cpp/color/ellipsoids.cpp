#include "color/ellipsoids.h"

#include "color/quadratic.h"
#include "spd/reader.h"

namespace spd {
namespace {

constexpr double kOrthonormalTolerance = 1e-6;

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

void copy_definite(const Array& matrices, double* out, Execution& execution) {
  for_each_task(execution, matrices, [&](Index begin, Index end) {
    Reader<kBlock> reader(matrices);
    Cholesky<kBlock> cholesky(matrices.columns());
    for (Index start = begin; start < end; start += kBlock) {
      reader.definite(start, cholesky);
      reader.matrix.store(out, start, filled(kBlock, start, end));
    }
  });
}

void ellipsoid_distances(const Array& matrices, const Array& centers, const Array& samples,
                         double* out, Execution& execution) {
  const int p = matrices.columns();
  for_each_task(execution, samples, [&](Index begin, Index end) {
    Items matrix(matrices), center(centers), sample(samples);
    for (Index start = begin; start < end; start += kBlock) {
      const Block *from = center.at(start), *to = sample.at(start);
      Block step[3];
      for (int i = 0; i < p; ++i) step[i] = to[i] - from[i];
      const Block scale = normalise(step, p);
      const Block distance = scale * sqrt(abs(bilinear(p, step, matrix.at(start), step)));
      if (const Mask<kBlock> held = is_finite(distance); !all(held)) {
        samples.require_finite(start + first_lane(~held));
        require_range(held, samples, start, "a distance");
      }
      store_records(&distance, 1, filled(kBlock, start, end), out + start);
    }
  });
}

void ellipsoid_tolerances(const Array& matrices, const Array& centers, const Array& radii,
                          double* out, Execution& execution) {
  const int p = matrices.columns();
  for_each_task(execution, matrices, [&](Index begin, Index end) {
    Items matrix(matrices), center(centers), radius(radii);
    for (Index start = begin; start < end; start += kBlock) {
      const Block *m = matrix.at(start), *c = center.at(start), r = *radius.at(start);
      Block hue[2] = {c[p - 2], c[p - 1]};
      normalise(hue, 2);
      const Block square = hue[0] * hue[0] + hue[1] * hue[1], inverse = 1.0 / sqrt(square);
      const Block cosine = select(square > 0.0, hue[0] * inverse, 1.0);
      const Block sine = keep(square > 0.0, hue[1] * inverse);
      const Block steps[3][3] = {{1.0, 0.0, 0.0}, {0.0, cosine, sine}, {0.0, -sine, cosine}};
      Block tolerances[3];
      for (int k = 0; k < p; ++k) {
        const Block* step = steps[3 - p + k] + (3 - p);
        tolerances[k] = r / sqrt(bilinear(p, step, m, step));
        require_range(is_finite(tolerances[k]) & (tolerances[k] >= kSmallest), matrices, start,
                      "a tolerance");
      }
      store_records(tolerances, p, filled(kBlock, start, end), out + start * p);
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
      Mask<kBlock> sound = is_definite(result, of_result);
      sound &= (of_result.smallest_bound() >= kSmallest) & is_finite(result.largest_diagonal());
      if (!all(sound)) {
        maps.require_finite(start + first_lane(~sound));
        maps.refuse(start + first_lane(~sound),
                    "flattens its ellipsoid, or takes it outside the range of float64; its rows "
                    "must be independent");
      }
      if (image) of_result.invert(result);
      result.store(out, start, filled(kBlock, start, end));
    }
  });
}

void ellipsoids_from_axes(const Array& semi_axes, const Array& directions, const Array& radii,
                          double* out, Execution& execution) {
  const int p = semi_axes.columns();
  for_each_task(execution, semi_axes, [&](Index begin, Index end) {
    Items lengths(semi_axes), radius(radii);
    Spectrum<kBlock> spectrum(p);
    Matrices<kBlock> result(p);
    for (Index start = begin; start < end; start += kBlock) {
      directions.load(start, spectrum.vectors.data());
      multiply_symmetric(spectrum.vectors, spectrum.vectors, result);
      Mask<kBlock> sound = ~std::uint64_t{0};
      for (int i = 0; i < p; ++i) {
        for (int j = 0; j <= i; ++j) sound &= abs(result(i, j) - (i == j)) <= kOrthonormalTolerance;
      }
      if (!all(sound)) {
        directions.refuse(start + first_lane(~sound), "must have orthonormal columns");
      }
      const Block *length = lengths.at(start), r = *radius.at(start);
      for (int i = 0; i < p; ++i) spectrum.values[i] = (r / length[i]) * (r / length[i]);
      require_range(spectrum.is_representable(), semi_axes, start, "a matrix");
      sound = spectrum.smallest() * (0.5 * condition_limit(p)) > spectrum.largest();
      if (!all(sound)) {
        semi_axes.refuse(start + first_lane(~sound), "is flat to working precision");
      }
      spectrum.compose(result);
      result.store(out, start, filled(kBlock, start, end));
    }
  });
}

}  // namespace spd
