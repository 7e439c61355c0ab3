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

SPD_INLINE void store_lanes(const Block& values, int count, double* to) {
  if (count == kBlock) return values.store(to);
  std::copy_n(values.data(), count, to);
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

Reduction across(const Kernel& kernel, Expansion f, Expansion g) {
  if (f.points.count < g.points.count) std::swap(f, g);
  const Gram gram(kernel, f.points, g.points);
  const auto body = [=](Index begin, Index end, double* sum) {
    Total total;
    gram.visit(begin, end, [&](const Strip& strip) {
      total.add(row_coefficients(strip, f.coefficients) * weighted_columns(strip, g.coefficients));
    });
    *sum = total.value();
  };
  return {f.points.count, gram.grain(), 1, body};
}

enum { kOffDiagonal, kDiagonal, kLengths, kTrace, kNormSums };

Reduction within(const Kernel& kernel, Expansion f) {
  const Gram gram(kernel, f.points);
  const auto body = [=](Index begin, Index end, double* sums) {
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
    sums[kOffDiagonal] = 2 * above.value();
    sums[kDiagonal] = diagonal.value();
    sums[kLengths] = lane_sum(lengths);
    sums[kTrace] = trace.value();
  };
  return {f.points.count, gram.grain(), kNormSums, body};
}

SquaredNorm norm_from(const double* sums) {
  const double total = held(sums[kOffDiagonal] + sums[kDiagonal]);
  // By Cauchy and Schwarz, the terms' absolute values add up to at most (Σ |aᵢ| √k(xᵢ, xᵢ))².
  const double rounding = 2 * kEpsilon * sums[kLengths] * sums[kLengths];
  return {std::abs(total) > rounding ? total : 0.0, sums[kOffDiagonal], sums[kTrace]};
}

}  // namespace

void gram_matrix(const Kernel& kernel, Points x, Points y, double* out, Execution& execution) {
  // Lanes run along the rows of the output, unless those are too short to fill them.
  const bool is_narrow = y.count < std::min<Index>(x.count, 2 * kBlock);
  const Index grain = Gram(kernel, x, y).grain(1.0);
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
        } else {
          store_lanes(values, strip.height, to + (strip.column + j) * y.count + strip.row);
        }
      }
      poison += zero;
    });
    held(lane_sum(poison));
  });
}

void gram_matrix(const Kernel& kernel, Points x, double* out, Execution& execution) {
  const Gram gram(kernel, x);
  parallel_for(execution, x.count, gram.grain(2.0), [&](Index begin, Index end) {
    Block poison = 0.0;
    gram.visit(begin, end, [&](const Strip& strip) {
      const Index first = std::max<Index>(0, strip.row + 1 - strip.column);
      for (Index j = first; j < strip.width; ++j) {
        const Index column = strip.column + j;
        store_lanes(strip.values[j], filled(kBlock, strip.row, column),
                    out + column * x.count + strip.row);
        poison += 0.0 * strip.values[j];
      }
      for (int lane = 0; lane < strip.height; ++lane) {
        double* row = out + (strip.row + lane) * x.count;
        if (strip.diagonal) row[strip.row + lane] = held((*strip.diagonal)[lane]);
        for (Index j = strip.diagonal ? first + lane : 0; j < strip.width; ++j) {
          row[strip.column + j] = strip.values[j][lane];
        }
      }
    });
    held(lane_sum(poison));
  });
}

void evaluate(const Kernel& kernel, Expansion f, Points queries, double* out,
              Execution& execution) {
  if (queries.count < std::min<Index>(f.points.count, 128)) {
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
    std::ranges::copy(reduce(execution, {{f.points.count, gram.grain(), queries.count, body}}),
                      out);
    return;
  }
  const Gram gram(kernel, queries, f.points);
  parallel_for(execution, queries.count, gram.grain(), [&](Index begin, Index end) {
    Block poison = 0.0;
    gram.visit(begin, end, [&](const Strip& strip) {
      Block sum = weighted_columns(strip, f.coefficients);
      if (strip.column > 0) sum += row_coefficients(strip, out);
      poison += 0.0 * sum;
      store_lanes(sum, strip.height, out + strip.row);
    });
    held(lane_sum(poison));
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
  const std::vector<double> sums = reduce(execution, {{count, grain, 3 * size, body}});
  double total = 0, diagonal = 0, trace = 0;
  for (Index k = 0; k < size; ++k) {
    slope[k] = sums[k];
    total += sums[k] * sums[k];
    diagonal += sums[size + k];
    trace += sums[2 * size + k];
  }
  double off_diagonal = held(total) - held(diagonal);
  if (std::abs(off_diagonal) < 1e-3 * diagonal) {  // One point's own square may swamp the pairs.
    std::vector<double> before(size);
    off_diagonal = 0;
    for (Index i = 0; i < count; ++i) {
      for (Index k = 0; k < size; ++k) {
        const double term = f.coefficients[i] * (f.points[i][k] - origin[k]);
        off_diagonal += 2 * term * before[k];
        before[k] += term;
      }
    }
  }
  return {total, off_diagonal, held(trace)};
}

}  // namespace spd::embeddings
