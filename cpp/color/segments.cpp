#include "color/segments.h"

#include <cmath>

#include "simd/elementary.h"

namespace spd {
namespace {

// Calls work(p), with p known to the compiler for colours.
template <class Work>
auto with_dimension(int p, Work&& work) {
  return p == 3 ? work(std::integral_constant<int, 3>{}) : work(p);
}

void load_points(const Array& points, Index start, double largest, Block* to) {
  points.load(start, to);
  Mask<kBlock> sound = ~std::uint64_t{0};
  for (int k = 0; k < points.columns(); ++k) sound &= abs(to[k]) <= largest;
  if (all(sound)) return;
  const Index item = start + first_lane(~sound);
  points.require_finite(item);
  points.refuse(item, "has a coordinate beyond ±" + show(largest));
}

// The share of a long segment in each whole piece. Pieces shrink to a third of `longest`, and do so
// gradually: with coarser ones, the error at a cusp of G could make a length fall along a ray.
double piece_share(double length, double longest) {
  return std::max(std::max(2 * longest - length, longest / 3) / length, 1.0 / (kMostPieces - 1));
}

}  // namespace

Index cut_segments(const Array& from, const Array& to, Index first, double longest, double largest,
                   const Pieces& pieces) {
  return with_dimension(from.columns(), [&](auto p) {
    std::vector<Block> x(p), y(p);
    Index count = 0, used = 0;
    for (Index start = first; start < from.count(); start += kBlock) {
      load_points(from, start, largest, x.data());
      load_points(to, start, largest, y.data());
      Block squares = 0.0;
      for (int k = 0; k < p; ++k) squares += (y[k] - x[k]) * (y[k] - x[k]);
      for (int lane = 0; lane < filled(kBlock, start, from.count()); ++lane) {
        if (used + kMostPieces > pieces.capacity) return count;
        // Offsets from the middle, and widths, are shares of the segment.
        const auto add = [&](double offset, double width) {
          for (int k = 0; k < p; ++k) {
            const double step = y[k][lane] - x[k][lane];
            pieces.midpoints[used * p + k] = 0.5 * (x[k][lane] + y[k][lane]) + offset * step;
            pieces.steps[used * p + k] = width * step;
          }
          ++used;
        };
        if (squares[lane] <= longest * longest) {
          add(0, 1);
        } else {
          const double share = piece_share(std::sqrt(squares[lane]), longest);
          add(0, share);
          for (double inner = share / 2; inner < 0.5; inner += share) {
            const double width = std::min(share, 0.5 - inner);
            for (const double side : {-1.0, 1.0}) add(side * (inner + width / 2), width);
          }
        }
        pieces.ends[count++] = used;
      }
    }
    return count;
  });
}

void segment_lengths(const double* metrics, const double* steps, const std::int64_t* ends, int p,
                     Index count, double exponent, double* out, Execution& execution) {
  parallel_for(execution, count, grain_for(10, kBlock), [&](Index begin, Index end) {
    with_dimension(p, [&](auto size) {
      const auto piece_length = [&](Index piece) {
        const double *step = steps + piece * size, *metric = metrics + piece * size * size;
        double form = 0;
        for (int i = 0; i < size; ++i) {
          double row = 0;
          for (int j = 0; j < size; ++j) row += metric[i * size + j] * step[j];
          form += step[i] * row;
        }
        return std::sqrt(std::abs(form));
      };
      Index piece = begin ? ends[begin - 1] : 0;
      for (Index start = begin; start < end; start += kBlock) {
        const int lanes = filled(kBlock, start, end);
        Block length = 0.0;
        for (int lane = 0; lane < lanes; ++lane) {
          double sum = piece_length(piece++);
          // Mirror images are added to each other first, so their order cannot matter.
          for (; piece < ends[start + lane]; piece += 2) {
            sum += piece_length(piece) + piece_length(piece + 1);
          }
          length[lane] = sum;
        }
        if (exponent != 1) length = keep(length > 0.0, pow(length, exponent));
        store_records(&length, 1, lanes, out + start);
      }
    });
  });
}

}  // namespace spd
