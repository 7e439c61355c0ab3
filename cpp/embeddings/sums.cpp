#include "embeddings/sums.h"

#include "embeddings/reduce.h"

namespace spd::embeddings {
namespace {

// Kahan's sum in each lane, so that the error does not grow with the number of strips.
class Total {
 public:
  void add(const Block& term) {
    const Block corrected = term - excess_, next = sum_ + corrected;
    excess_ = (next - sum_) - corrected;
    sum_ = next;
  }
  double value() const { return lane_sum(sum_ - excess_); }

 private:
  Block sum_ = 0.0, excess_ = 0.0;
};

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

}  // namespace

void gram_matrix(const Kernel& kernel, Points x, Points y, double* out, Execution& execution) {
  // Lanes run along the rows of the output, unless those are too short to fill them.
  const bool is_narrow = y.count < std::min<Index>(x.count, 2 * kBlock);
  const Index grain = std::max(kWord / 2, Gram(kernel, x, y).grain(1.0) / 2);
  parallel_for(execution, x.count, grain, [&](Index begin, Index end) {
    const Points part = x.slice(begin, end);
    double* to = out + begin * y.count;
    Block poison = 0.0;  // Zero times a number is zero, unless the number is not finite.
    const Gram gram = is_narrow ? Gram(kernel, part, y) : Gram(kernel, y, part);
    gram.visit(0, is_narrow ? part.count : y.count, [&](const Strip& strip) {
      Block zero = 0.0;
      for (Index j = 0; j < strip.width; ++j) {
        const Block& values = strip.values[j];
        zero += 0.0 * values;
        if (is_narrow) {
          double* column = to + strip.row * y.count + strip.column + j;
          for (int lane = 0; lane < strip.height; ++lane) column[lane * y.count] = values[lane];
        } else if (double* row = to + (strip.column + j) * y.count + strip.row;
                   strip.height == kBlock) {
          values.store(row);
        } else {
          std::copy_n(values.data(), strip.height, row);
        }
      }
      poison += zero;
    });
    held(lane_sum(poison));
  });
}

void evaluate(const Kernel& kernel, Expansion f, Points queries, double* out,
              Execution& execution) {
  if (queries.count < std::min(f.points.count, 2 * kWord)) {
    // Too few queries to fill the lanes and the threads, so the sample does.
    const Gram gram(kernel, f.points, queries);
    const auto body = [&](Index begin, Index end, double* sums) {
      std::vector<Block> lanes(queries.count, 0.0);
      gram.visit(begin, end, [&](const Strip& strip) {
        const Block a = row_coefficients(strip, f.coefficients);
        for (Index j = 0; j < strip.width; ++j) lanes[strip.column + j] += a * strip.values[j];
      });
      for (Index j = 0; j < queries.count; ++j) sums[j] = lane_sum(lanes[j]);
    };
    std::ranges::copy(reduce(execution, f.points.count, gram.grain(), queries.count, body), out);
    return;
  }
  const Gram gram(kernel, queries, f.points);
  parallel_for(execution, queries.count, gram.grain(), [&](Index begin, Index end) {
    Block poison = 0.0;
    gram.visit(begin, end, [&](const Strip& strip) {
      Block sum = weighted_columns(strip, f.coefficients);
      if (strip.column > 0) sum += row_coefficients(strip, out);
      poison += 0.0 * sum;
      if (strip.height == kBlock) return sum.store(out + strip.row);
      std::copy_n(sum.data(), strip.height, out + strip.row);
    });
    held(lane_sum(poison));
  });
}

double inner_product(const Kernel& kernel, Expansion f, Expansion g, Execution& execution) {
  if (f.points.count < g.points.count) std::swap(f, g);
  const Gram gram(kernel, f.points, g.points);
  return reduce(execution, f.points.count, gram.grain(), 1,
                [&](Index begin, Index end, double* sum) {
                  Total total;
                  gram.visit(begin, end, [&](const Strip& strip) {
                    total.add(row_coefficients(strip, f.coefficients) *
                              weighted_columns(strip, g.coefficients));
                  });
                  *sum = total.value();
                })[0];
}

SquaredNorm squared_norm(const Kernel& kernel, Expansion f, Execution& execution) {
  const Gram gram(kernel, f.points);
  const auto body = [&](Index begin, Index end, double* sums) {
    Total above, diagonal, trace;
    Block lengths = 0.0;
    gram.visit(begin, end, [&](const Strip& strip) {
      const Block a = row_coefficients(strip, f.coefficients);
      above.add(a * weighted_columns(strip, f.coefficients));
      if (!strip.diagonal) return;
      diagonal.add(a * (a * *strip.diagonal));
      trace.add(a * *strip.diagonal);
      lengths += abs(a) * sqrt(abs(*strip.diagonal));
    });
    sums[0] = 2 * above.value();
    sums[1] = diagonal.value();
    sums[2] = lane_sum(lengths);
    sums[3] = trace.value();
  };
  const std::vector<double> sums = reduce(execution, f.points.count, gram.grain(), 4, body);
  // By Cauchy and Schwarz, the terms' absolute values add up to at most (Σ |aᵢ| √k(xᵢ, xᵢ))².
  const double total = held(sums[0] + sums[1]), rounding = 2 * kEpsilon * sums[2] * sums[2];
  return {std::abs(total) > rounding ? total : 0.0, sums[0], sums[3]};
}

SquaredNorm linear_squared_norm(Expansion f, const double* origin, double* slope,
                                Execution& execution) {
  const Index count = f.points.count, size = f.points.size;
  const auto body = [&](Index begin, Index end, double* __restrict sums) {
    const auto add = [&]<int Rows>(Index i) {
      for (Index k = 0; k < size; ++k) {
        double sum = 0, squares = 0, trace = 0;
        for (int row = 0; row < Rows; ++row) {
          const double x = f.points[i + row][k] - origin[k], term = f.coefficients[i + row] * x;
          trace += term * x;
          sum += term;
          squares += term * term;
        }
        sums[k] += sum;
        sums[size + k] += squares;
        sums[2 * size + k] += trace;
      }
    };
    for (; begin + 8 <= end; begin += 8) add.template operator()<8>(begin);
    for (; begin < end; ++begin) add.template operator()<1>(begin);
  };
  const Index grain = grain_for(0.3 * static_cast<double>(size), kWord);
  const std::vector<double> sums = reduce(execution, count, grain, 3 * size, body);
  double total = 0, diagonal = 0, trace = 0;
  for (Index k = 0; k < size; ++k) {
    slope[k] = sums[k];
    total += sums[k] * sums[k];
    diagonal += sums[size + k];
    trace += sums[2 * size + k];
  }
  return {held(total), total - held(diagonal), held(trace)};
}

}  // namespace spd::embeddings
