#include "embeddings/median.h"

#include <bit>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "embeddings/kernels.h"
#include "embeddings/random.h"

namespace spd::embeddings {
namespace {

constexpr double kLeast = std::numeric_limits<double>::denorm_min();

struct Bracket {
  double low = kLeast, high = kInfinity;  // Both are inside.
};

// What one pass learns about the separations.
class Census {
 public:
  Census(Bracket bracket, Index capacity) : bracket_(bracket), capacity_(capacity) {}

  void take(const Gram& gram, Index count, Execution& execution) {
    parallel_for(execution, count, gram.grain(), [&](Index begin, Index end) {
      std::vector<double> inside;
      Index size = 0;
      Counts counts;
      gram.visit(begin, end, [&](const Strip& strip) {
        inside.resize(std::max(std::ssize(inside), size + strip.width * kBlock));
        size = sift(strip, inside.data() + size, counts) - inside.data();
        if (size >= kFlush) add(std::span(inside).first(std::exchange(size, 0)), {});
      });
      add(std::span(inside).first(size), counts);
    });
  }

  // The two middle values, or nothing if another pass is needed, over `next`.
  std::optional<Bracket> middle(Bracket& next) {
    if (positive_ == 0) return Bracket{0, 0};
    const Index below = positive_ - reaching_;
    const Index lower = (positive_ - 1) / 2 - below, upper = positive_ / 2 - below;
    if (lower < 0 || upper >= inside_) {
      next = {lower < 0 ? kLeast : bracket_.low, upper >= inside_ ? kInfinity : bracket_.high};
      return {};
    }
    if (bins_.empty()) {
      const auto high = kept_.begin() + upper;
      std::ranges::nth_element(kept_, high);
      return Bracket{lower == upper ? *high : *std::max_element(kept_.begin(), high), *high};
    }
    tally(kept_);
    const Bin &low = bin_of_rank(lower), &high = bin_of_rank(upper);
    if (&low != &high || low.least == low.most) return Bracket{low.most, high.least};
    next = {low.least, low.most};
    return {};
  }

 private:
  static constexpr Index kFlush = 4096, kBins = 4096;

  struct Bin {
    Index count = 0;
    double least = kInfinity, most = 0;
  };

  struct Counts {
    Index positive = 0, reaching = 0;  // Above zero, and at or above the bracket's low end.
  };

  // Counts the strip's values, and appends those inside the bracket. Branches on single values
  // would be mispredicted, so registers that hold any are listed first, and then unpacked.
  double* sift(const Strip& strip, double* inside, Counts& counts) const {
    using Part = Lanes<kRegister>;
    constexpr Index kRun = 256;
    const auto [low, high] = bracket_;
    const double* values = strip.values->data();
    const double* end = values + strip.width * kBlock;
    Bits<kRegister> above_zero = 0, above_low = 0;  // A true comparison is −1.
    while (values < end) {
      const double* hits[kRun];
      Index found = 0;
      for (const double* stop = values + std::min(end - values, kRun * kRegister); values < stop;
           values += kRegister) {
        const Part part = Part::load(values);
        const Mask<kRegister> reaches = part >= low;
        above_zero -= part > 0.0;
        above_low -= reaches;
        hits[found] = values;
        found += any(reaches & (part <= high));
      }
      for (const double* hit : std::span(hits, found)) {
        for (int lane = 0; lane < kRegister; ++lane) {
          *inside = hit[lane];
          inside += (hit[lane] >= low) & (hit[lane] <= high);
        }
      }
    }
    for (int lane = 0; lane < kRegister; ++lane) {
      counts.positive += static_cast<Index>(above_zero.part[0][lane]);
      counts.reaching += static_cast<Index>(above_low.part[0][lane]);
    }
    return inside;
  }

  void add(std::span<const double> inside, Counts counts) {
    const std::lock_guard lock(mutex_);
    positive_ += counts.positive;
    reaching_ += counts.reaching;
    inside_ += std::ssize(inside);
    if (inside_ > capacity_) return tally(inside);
    kept_.insert(kept_.end(), inside.begin(), inside.end());
  }

  // Positive numbers are in the order of their bits, so the bins are even in those.
  void tally(std::span<const double> values) {
    const auto bits = [](double x) { return std::bit_cast<std::uint64_t>(x); };
    const int shift = std::bit_width((bits(bracket_.high) - bits(bracket_.low)) / kBins);
    bins_.resize(kBins);
    for (const double value : values) {
      Bin& bin = bins_[(bits(value) - bits(bracket_.low)) >> shift];
      bin = {bin.count + 1, std::min(bin.least, value), std::max(bin.most, value)};
    }
  }

  const Bin& bin_of_rank(Index rank) const {
    const Bin* bin = bins_.data();
    while ((rank -= bin->count) >= 0) ++bin;
    return *bin;
  }

  const Bracket bracket_;
  const Index capacity_;
  std::mutex mutex_;
  Index positive_ = 0, reaching_ = 0, inside_ = 0;
  std::vector<double> kept_;
  std::vector<Bin> bins_;
};

// The power of two that keeps squared differences within range, or 0 if they already are.
int exponent_for(Points points) {
  double largest = 0;
  for (const double x : std::span(points.data, points.count * points.size)) {
    largest = std::max(largest, std::abs(x));
  }
  return largest == 0 || (largest > 1e-50 && largest < 1e150) ? 0 : 490 - std::ilogb(largest);
}

// Four standard errors either side of the median of a sample of pairs. Its size balances the cost
// of sampling against that of keeping what the bracket holds.
Bracket guess(Points points, bool manhattan, int exponent, Execution& execution) {
  const double pairs = 0.5 * std::pow(static_cast<double>(points.count), 2);
  if (pairs < 1000) return {};
  const double cost = 1 + static_cast<double>(points.size) / 32;
  std::vector<double> sample(static_cast<Index>(std::min(1e6, std::pow(pairs / cost, 2. / 3))));
  const double unit = std::ldexp(1.0, std::min(exponent, 1000));
  const double rest = std::ldexp(1.0, std::max(exponent - 1000, 0));
  parallel_for(execution, std::ssize(sample), grain_for(10 * cost), [&](Index begin, Index end) {
    Random random(0, begin);
    for (Index s = begin; s < end; ++s) {
      const double* x = points[random.below(points.count)];
      const double* y = points[random.below(points.count)];
      double sum = 0;
      for (Index k = 0; k < points.size; ++k) {
        const double difference = (x[k] - y[k]) * unit * rest;
        sum += manhattan ? std::abs(difference) : difference * difference;
      }
      sample[s] = sum;
    }
  });
  std::erase(sample, 0.0);
  const Index half = std::ssize(sample) / 2;
  const auto margin = static_cast<Index>(2 * std::sqrt(sample.size())) + 1;
  if (margin >= half) return {};
  const auto low = sample.begin() + half - margin, high = low + 2 * margin;
  std::ranges::nth_element(sample, low);
  std::nth_element(low + 1, high, sample.end());
  // The pass may round a tied distance differently.
  return {*low * (1 - 1e-12), *high * (1 + 1e-12)};
}

}  // namespace

double median_distance(Points points, bool manhattan, Index capacity, Execution& execution) {
  const int exponent = exponent_for(points);
  const std::unique_ptr<Kernel> kernel = separations(manhattan, exponent);
  const Gram gram(*kernel, points);
  for (Bracket bracket = guess(points, manhattan, exponent, execution);;) {
    Census census(bracket, capacity);
    census.take(gram, points.count, execution);
    if (const std::optional<Bracket> middle = census.middle(bracket)) {
      const auto [low, high] = *middle;
      const double twice = manhattan ? low + high : std::sqrt(low) + std::sqrt(high);
      return held(std::ldexp(twice, -1 - exponent));
    }
  }
}

}  // namespace spd::embeddings
