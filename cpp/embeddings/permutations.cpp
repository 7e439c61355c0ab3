#include "embeddings/permutations.h"

#include <array>

#include "embeddings/reduce.h"

namespace spd::embeddings {
namespace {

constexpr Index kBatch = 1024;  // Labellings held at once.

// The constants of the formula in the header.
struct Form {
  explicit Form(Split split) {
    const auto n = static_cast<double>(split.smaller()), m = static_cast<double>(split.count) - n;
    const double alpha = 2 / (n * (n - 1)), beta = 2 / (m * (m - 1)), gamma = -2 / (n * m);
    scale = alpha + beta - 2 * gamma;
    shift = (gamma - beta) / scale;
    constant = beta - scale * shift * shift;
    per_pair = 2 / ((n + m) * (n + m - 1));
  }

  double scale, shift, constant, per_pair;  // A, κ, β − Aκ², and 1 over the number of pairs.
};

using Part = Lanes<kRegister>;

// bit + shift in each lane, for every pattern of a register's worth of bits.
std::array<Part, 1 << kRegister> shifted_bits(double shift) {
  std::array<Part, 1 << kRegister> table;
  for (int bits = 0; bits < 1 << kRegister; ++bits) {
    for (int lane = 0; lane < kRegister; ++lane) table[bits][lane] = (bits >> lane & 1) + shift;
  }
  return table;
}

}  // namespace

double permuted_mmd2(const Kernel& kernel, Points pooled, Index first, std::uint64_t seed,
                     Index count, double* statistics, Execution& execution) {
  const Split split{first, pooled.count};
  const Form form(split);
  const Gram gram(kernel, pooled);
  const auto factors = shifted_bits(form.shift);
  double size = 0;  // Of the kernel's values and of the statistics, which sets the rounding error.
  for (Index done = 0; done < count; done += kBatch) {
    const Index batch = std::min(kBatch, count - done);
    const Labellings labellings(split, seed, done, done + batch, execution);
    // A sum of (sᵢ + κ)(sⱼ + κ) Kᵢⱼ for each labelling, then the sum of Kᵢⱼ, then its size.
    const auto body = [&](Index begin, Index end, double* sums) {
      const auto subsets = std::make_unique_for_overwrite<SubsetSums>();
      gram.visit(begin, end, [&](const Strip& strip) {
        const std::uint32_t* rows = labellings.words(strip.row);
        const int offset = static_cast<int>(strip.row % kWord);
        for (Index j = 0; j < strip.width; j += kWord) {
          subsets->tabulate(strip.values + j, strip.width - j, form.shift);
          sums[batch] += lane_sum(subsets->total());
          sums[batch + 1] += lane_sum(abs(subsets->total()));
          const std::uint32_t* columns = labellings.words(strip.column + j);
          for (Index b = 0; b < batch; ++b) {
            const Block sum = (*subsets)(columns[b]);
            const std::uint32_t bits = rows[b] >> offset;
            Part folded = 0.0;
#pragma GCC unroll 4
            for (int k = 0; k < Block::kParts; ++k) {
              folded.part[0] +=
                  sum.part[k] * factors[(bits >> k * kRegister) % factors.size()].part[0];
            }
            sums[b] += lane_sum(folded);
          }
        }
      });
    };
    const Index grain = gram.grain(0.01 * static_cast<double>(batch));
    const std::vector<double> sums = reduce(execution, {{pooled.count, grain, batch + 2, body}});
    size = std::max(size, form.per_pair * sums[batch + 1]);
    for (Index b = 0; b < batch; ++b) {
      statistics[done + b] = form.scale * sums[b] + form.constant * sums[batch];
      size = std::max(size, std::abs(statistics[done + b]));
    }
  }
  return 256 * kEpsilon * size;
}

void permuted_sums(Points pooled, Index first, std::uint64_t seed, Index begin, Index count,
                   double* sums, Execution& execution) {
  const Labellings labellings({first, pooled.count}, seed, begin, begin + count, execution);
  // Here the lanes are coordinates.
  parallel_for(execution, pooled.size, kBlock, [&](Index left, Index right) {
    const auto subsets = std::make_unique_for_overwrite<SubsetSums>();
    std::vector<Block> points(kWord, 0.0), totals(count, 0.0);
    for (Index i = 0; i < pooled.count; i += kWord) {
      const int width = filled(kWord, i, pooled.count);
      for (int j = 0; j < width; ++j)
        std::copy(pooled[i + j] + left, pooled[i + j] + right, points[j].data());
      subsets->tabulate(points.data(), width, 0);
      for (Index b = 0; b < count; ++b) totals[b] += (*subsets)(labellings.words(i)[b]);
    }
    for (Index b = 0; b < count; ++b)
      std::copy_n(totals[b].data(), right - left, sums + b * pooled.size + left);
  });
}

}  // namespace spd::embeddings
