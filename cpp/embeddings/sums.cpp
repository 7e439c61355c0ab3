#include "embeddings/sums.h"

#include "embeddings/reduce.h"

namespace spd::embeddings {
namespace {

SPD_INLINE void store_lanes(const Block& values, int count, double* to) {
  if (count == kBlock) return values.store(to);
  std::copy_n(values.data(), count, to);
}

// Writes each K[i][j] with i < j in a strip of a triangle to destination(j)[i].
template <class Destination>
void store_columns(const Strip& strip, Destination destination) {
  for (Index j = std::max(strip.column, strip.row + 1); j < strip.column + strip.width; ++j) {
    store_lanes(strip.values[j - strip.column], filled(kBlock, strip.row, j),
                destination(j) + strip.row);
  }
}

// The coefficients of a strip's rows, and zero in the lanes past them.
Block row_coefficients(const Strip& strip, const double* coefficients) {
  if (strip.height == kBlock) return Block::load(coefficients + strip.row);
  Block result = 0.0;
  std::copy_n(coefficients + strip.row, strip.height, result.data());
  return result;
}

// Σⱼ coefficients[j] K[i][j] over the strip's columns.
SPD_INLINE Block weighted_columns(const Strip& strip, const double* coefficients) {
  const double* b = coefficients + strip.column;
  Block even = 0.0, odd = 0.0;
  Index j = 0;
  for (; j + 2 <= strip.width; j += 2) {
    even += b[j] * strip.values[j];
    odd += b[j + 1] * strip.values[j + 1];
  }
  if (j < strip.width) even += b[j] * strip.values[j];
  return even + odd;
}

// The sum for ⟨f, g⟩.
Reduction across(const Kernel& kernel, Expansion f, Expansion g) {
  if (f.points.count < g.points.count) std::swap(f, g);
  const Gram gram(kernel, f.points, g.points);
  const auto body = [=](Index begin, Index end, double* sum) {
    CompensatedSum<Block> total;
    gram.visit(begin, end, [&](const Strip& strip) {
      total.add(row_coefficients(strip, f.coefficients) * weighted_columns(strip, g.coefficients));
    });
    *sum = lane_sum(total.sum);
  };
  return {f.points.count, gram.grain(), 1, body};
}

enum { kOffDiagonal, kDiagonal, kLengths, kTrace, kNormSums };

// The sums for ‖f‖², in the order above.
Reduction within(const Kernel& kernel, Expansion f) {
  const Gram gram(kernel, f.points);
  const auto body = [=](Index begin, Index end, double* sums) {
    CompensatedSum<Block> above, diagonal, trace;
    Block lengths = 0.0;
    gram.visit(begin, end, [&](const Strip& strip) {
      const Block a = row_coefficients(strip, f.coefficients);
      above.add(a * weighted_columns(strip, f.coefficients));
      if (!strip.diagonal) return;
      diagonal.add(a * (a * *strip.diagonal));
      trace.add(a * *strip.diagonal);
      lengths += abs(a) * sqrt(abs(*strip.diagonal));
    });
    sums[kOffDiagonal] = 2 * lane_sum(above.sum);
    sums[kDiagonal] = lane_sum(diagonal.sum);
    sums[kLengths] = lane_sum(lengths);
    sums[kTrace] = lane_sum(trace.sum);
  };
  return {f.points.count, gram.grain(), kNormSums, body};
}

SquaredNorm norm_from(const double* sums) {
  const double total = sums[kOffDiagonal] + sums[kDiagonal];
  // By Cauchy and Schwarz, the terms' absolute values add up to at most (Σ |aᵢ| √k(xᵢ, xᵢ))².
  const double rounding = 2 * kEpsilon * sums[kLengths] * sums[kLengths];
  return {std::abs(total) < rounding ? 0.0 : total, sums[kOffDiagonal], sums[kTrace]};
}

}  // namespace

void gram_matrix(const Kernel& kernel, Points x, Points y, double* out, Execution& execution) {
  // Lanes run along the rows of the output, unless those are too short to fill them.
  const bool is_narrow = y.count < std::min<Index>(x.count, 2 * kBlock);
  const Index grain = Gram(kernel, x, y).grain(1.0);
  parallel_for(execution, x.count, grain, [&](Index begin, Index end) {
    const Points part = x.slice(begin, end);
    double* to = out + begin * y.count;
    const Gram gram = is_narrow ? Gram(kernel, part, y) : Gram(kernel, y, part);
    gram.visit(0, is_narrow ? part.count : y.count, [&](const Strip& strip) {
      for (Index j = 0; j < strip.width; ++j) {
        const Block& values = strip.values[j];
        if (is_narrow) {
          double* column = to + strip.row * y.count + strip.column + j;
          for (int lane = 0; lane < strip.height; ++lane) column[lane * y.count] = values[lane];
        } else {
          store_lanes(values, strip.height, to + (strip.column + j) * y.count + strip.row);
        }
      }
    });
  });
}

void gram_matrix(const Kernel& kernel, Points x, double* out, Execution& execution) {
  const Gram gram(kernel, x);
  parallel_for(execution, x.count, gram.grain(2.0), [&](Index begin, Index end) {
    gram.visit(begin, end, [&](const Strip& strip) {
      store_columns(strip, [&](Index j) { return out + j * x.count; });
      for (int lane = 0; lane < strip.height; ++lane) {
        double* row = out + (strip.row + lane) * x.count;
        if (strip.diagonal) row[strip.row + lane] = (*strip.diagonal)[lane];
        const Index first = strip.diagonal ? strip.row + lane + 1 - strip.column : 0;
        for (Index j = first; j < strip.width; ++j) {
          row[strip.column + j] = strip.values[j][lane];
        }
      }
    });
  });
}

void gram_triangle(const Kernel& kernel, Points x, double* out, Execution& execution) {
  const Gram gram(kernel, x);
  parallel_for(execution, x.count, gram.grain(1.0), [&](Index begin, Index end) {
    gram.visit(begin, end, [&](const Strip& strip) {
      store_columns(strip, [&](Index j) { return out + j * (j - 1) / 2; });
    });
  });
}

void evaluate(const Kernel& kernel, Expansion f, Points queries, double* out,
              Execution& execution) {
  if (queries.count < std::min<Index>(f.points.count, 128)) {
    // Too few queries to fill the lanes and the threads, so the sample's points go there.
    const Gram gram(kernel, f.points, queries);
    const auto body = [&](Index begin, Index end, double* sums) {
      std::vector<Block> lanes(queries.count, 0.0);
      gram.visit(begin, end, [&](const Strip& strip) {
        const Block a = row_coefficients(strip, f.coefficients);
        for (Index j = 0; j < strip.width; ++j) lanes[strip.column + j] += a * strip.values[j];
      });
      for (Index j = 0; j < queries.count; ++j) sums[j] = lane_sum(lanes[j]);
    };
    std::ranges::copy(reduce(execution, {{f.points.count, gram.grain(), queries.count, body}}),
                      out);
    return;
  }
  const Gram gram(kernel, queries, f.points);
  parallel_for(execution, queries.count, gram.grain(), [&](Index begin, Index end) {
    gram.visit(begin, end, [&](const Strip& strip) {
      Block sum = weighted_columns(strip, f.coefficients);
      if (strip.column > 0) sum += row_coefficients(strip, out);
      store_lanes(sum, strip.height, out + strip.row);
    });
  });
}

double inner_product(const Kernel& kernel, Expansion f, Expansion g, Execution& execution) {
  return reduce(execution, {across(kernel, f, g)})[0];
}

SquaredNorm squared_norm(const Kernel& kernel, Expansion f, Execution& execution) {
  return norm_from(reduce(execution, {within(kernel, f)}).data());
}

Comparison compare(const Kernel& kernel, Expansion f, Expansion g, Execution& execution) {
  const auto sums = reduce(execution, {within(kernel, f), across(kernel, f, g), within(kernel, g)});
  return {norm_from(&sums[0]), norm_from(&sums[kNormSums + 1]), sums[kNormSums]};
}

}  // namespace spd::embeddings
