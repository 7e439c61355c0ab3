#include "embeddings/permutations.h"

#include <array>

#include "embeddings/reduce.h"

namespace spd::embeddings {
namespace {

constexpr Index kBatch = 1024;  // Labellings held at once.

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

// Calls job(labellings, their statistics), which returns the size of a typical kernel value.
template <class Job>
double in_batches(Split split, std::uint64_t seed, Index count, double* statistics,
                  Execution& execution, Job job) {
  double size = 0;
  for (Index begin = 0; begin < count; begin += kBatch) {
    const Labellings labellings(split, seed, begin, std::min(count, begin + kBatch), execution);
    size = job(labellings, statistics + begin);
  }
  for (Index b = 0; b < count; ++b) size = std::max(size, std::abs(held(statistics[b])));
  return 256 * kEpsilon * size;
}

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
  const auto job = [&](const Labellings& labellings, double* out) {
    const Index batch = labellings.count();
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
            Part::Part folded{};
#pragma GCC unroll 4
            for (int k = 0; k < Block::kParts; ++k) {
              folded += sum.part[k] * factors[(bits >> k * kRegister) % factors.size()].part[0];
            }
            double total = folded[0] + folded[1];
            for (int lane = 2; lane < kRegister; lane += 2)
              total += folded[lane] + folded[lane + 1];
            sums[b] += total;
          }
        }
      });
    };
    const Index grain = gram.grain(0.01 * static_cast<double>(batch));
    const std::vector<double> sums = reduce(execution, {{pooled.count, grain, batch + 2, body}});
    for (Index b = 0; b < batch; ++b) out[b] = form.scale * sums[b] + form.constant * sums[batch];
    return form.per_pair * sums[batch + 1];
  };
  return in_batches(split, seed, count, statistics, execution, job);
}

// With zᵢ = sᵢ + κ, 2 Σ zᵢ zⱼ xᵢ·xⱼ over i < j is ‖Σ zᵢ xᵢ‖² − Σ zᵢ² ‖xᵢ‖², and zᵢ² is
// (1 + 2κ) zᵢ − κ(1 + κ). Lanes are coordinates, and one more lane after them holds ‖xᵢ‖².
double permuted_linear_mmd2(Points pooled, Index first, std::uint64_t seed, Index count,
                            double* statistics, Execution& execution) {
  const Split split{first, pooled.count};
  const Form form(split);
  const Index size = pooled.size;
  std::vector<double> lengths(pooled.count);
  double length = 0;
  for (Index i = 0; i < pooled.count; ++i) {
    for (Index k = 0; k < size; ++k) lengths[i] += pooled[i][k] * pooled[i][k];
    length += lengths[i];
  }
  const auto job = [&](const Labellings& labellings, double* out) {
    const Index batch = labellings.count();
    const auto body = [&](Index begin, Index end, double* sums) {
      const auto subsets = std::make_unique_for_overwrite<SubsetSums>();
      const int coordinates = filled(kBlock, begin, size);
      const bool has_lengths = end > size;
      std::vector<Block> values(kWord, 0.0), slopes(batch + 1, 0.0);
      for (Index start = 0; start < pooled.count; start += kWord) {
        const int width = filled(kWord, start, pooled.count);
        for (int j = 0; j < width; ++j) {
          const double* point = pooled[start + j] + begin;
          for (int k = 0; k < coordinates; ++k) values[j][k] = point[k];
          if (has_lengths) values[j][coordinates] = lengths[start + j];
        }
        subsets->tabulate(values.data(), width, form.shift);
        const std::uint32_t* columns = labellings.words(start);
        for (Index b = 0; b < batch; ++b) slopes[b] += (*subsets)(columns[b]);
        slopes[batch] += subsets->total();
        checkpoint();
      }
      for (Index b = 0; b <= batch; ++b) {
        sums[b] = lane_sum(slopes[b] * slopes[b], coordinates);
        if (has_lengths && b < batch) sums[b] -= (1 + 2 * form.shift) * slopes[b][coordinates];
      }
    };
    const std::vector<double> sums = reduce(execution, {{size + 1, kBlock, batch + 1, body}});
    const double rest = form.shift * (1 + form.shift) * length;
    for (Index b = 0; b < batch; ++b) {
      out[b] = 0.5 * (form.scale * (sums[b] + rest) + form.constant * (sums[batch] - length));
    }
    return length / static_cast<double>(pooled.count);
  };
  return in_batches(split, seed, count, statistics, execution, job);
}

}  // namespace spd::embeddings
