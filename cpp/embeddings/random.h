// SplitMix64: a generator whose state is a counter, so that numbered streams cost nothing to start.
#pragma once

#include "simd/lanes.h"

namespace spd::embeddings {

class Random {
 public:
  Random(std::uint64_t seed, Index stream) : state_(seed + kStep * stream) { state_ = next(); }

  // Uniform on [0, bound), with a bias of at most bound / 2^64.
  Index below(Index bound) {
    return static_cast<Index>(
        static_cast<__uint128_t>(next()) * static_cast<std::uint64_t>(bound) >> 64);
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

}  // namespace spd::embeddings
