// Random splits of a pooled sample in two, and sums over one side of each.
//
// A labelling is a bit for each point, set on the smaller side. Each comes from the seed and its
// own number alone, so neither threads nor batches change it. Labelling 0 is the split as observed.
#pragma once

#include <vector>

#include "embeddings/gram.h"

namespace spd::embeddings {

// The first `first` of `count` pooled points are one sample, and the rest are the other.
struct Split {
  Index first, count;

  Index smaller() const { return std::min(first, count - first); }
};

class Labellings {
 public:
  // Those numbered begin, ..., end - 1.
  Labellings(Split split, std::uint64_t seed, Index begin, Index end, Execution& execution);

  // For each labelling, the bits of the word that holds this point.
  const std::uint32_t* words(Index point) const { return &words_[point / kWord * count_]; }

 private:
  Index count_;
  std::vector<std::uint32_t> words_;
};

// Σⱼ (bitⱼ + shift) values[j] over up to 32 columns, for any bits.
//
// Four columns have sixteen subsets. Their sums are tabulated once and shared by a thousand
// labellings, so one addition replaces four multiply-adds (the method of the Four Russians).
class SubsetSums {
 public:
  void tabulate(const Block* values, Index width, double shift);
  const Block& total() const { return total_; }

  SPD_INLINE Block operator()(std::uint32_t bits) const {
    Block even = table_[0][bits & 15], odd = table_[1][bits >> 4 & 15];
#pragma GCC unroll 8
    for (int group = 2; group < kGroups; group += 2) {
      even += table_[group][bits >> 4 * group & 15];
      odd += table_[group + 1][bits >> (4 * group + 4) & 15];
    }
    return even + odd;
  }

 private:
  static constexpr int kGroups = kWord / 4;
  alignas(64) Block table_[kGroups][16];
  Block total_;
};

}  // namespace spd::embeddings
