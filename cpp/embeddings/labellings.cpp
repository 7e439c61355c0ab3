#include "embeddings/labellings.h"

namespace spd::embeddings {
namespace {

// SplitMix64: a generator whose state is a counter, so that numbered streams cost nothing to start.
class Random {
 public:
  Random(std::uint64_t seed, Index stream) : state_(seed + kStep * stream) { state_ = next(); }

  // Uniform on [0, bound), for a bound below 2³²: the top 64 bits of a 128-bit product.
  std::uint64_t below(std::uint64_t bound) {
    const std::uint64_t bits = next();
    return ((bits >> 32) * bound + ((bits & 0xffffffff) * bound >> 32)) >> 32;
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;

  std::uint64_t next() {
    std::uint64_t z = state_ += kStep;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }

  std::uint64_t state_;
};

}  // namespace

Labellings::Labellings(Split split, std::uint64_t seed, Index begin, Index end,
                       Execution& execution)
    : count_(end - begin), words_(ceil_div(split.count, kWord) * count_) {
  const Index marked = split.smaller();
  const Index grain = grain_for(2.0 * static_cast<double>(marked + split.count / kWord), 8);
  parallel_for(execution, count_, grain, [&](Index from, Index to) {
    std::vector<std::uint32_t> bits(ceil_div(split.count, kWord));
    const auto mark = [&](std::size_t i) { bits[i / kWord] |= std::uint32_t{1} << i % kWord; };
    for (Index labelling = from; labelling < to; ++labelling) {
      std::ranges::fill(bits, 0);
      if (begin + labelling == 0) {
        const Index start = marked == split.first ? 0 : split.first;
        for (Index i = start; i < start + marked; ++i) mark(i);
      } else {
        // Floyd's algorithm: a uniform subset from one draw for each member.
        Random random(seed, begin + labelling);
        for (Index last = split.count - marked; last < split.count; ++last) {
          const std::size_t i = random.below(last + 1);
          const std::size_t is_taken = bits[i / kWord] >> i % kWord & 1;
          mark(i + is_taken * (last - i));
        }
      }
      for (Index k = 0; k < std::ssize(bits); ++k) words_[k * count_ + labelling] = bits[k];
    }
  });
}

void SubsetSums::tabulate(const Block* values, Index width, double shift) {
  total_ = 0.0;
  for (int group = 0; group < kGroups; ++group) {
    Block* table = table_[group];
    const int columns = static_cast<int>(std::clamp<Index>(width - 4 * group, 0, 4));
    Block sum = 0.0;
    for (int c = 0; c < columns; ++c) sum += values[4 * group + c];
    total_ += sum;
    table[0] = shift * sum;
    // The bits of columns past the end are never set, so their entries are never read.
    for (int c = 0; c < columns; ++c) {
      const Block column = values[4 * group + c];
      for (int known = 0; known < 1 << c; ++known) table[known + (1 << c)] = table[known] + column;
    }
  }
}

}  // namespace spd::embeddings
