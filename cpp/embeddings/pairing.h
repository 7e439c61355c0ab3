// Σₖ term(xₖ, yₖ) for every pair in a tile: the inner loop of every built-in kernel.
//
// As in a matrix product, half a Block of rows meets four columns in eight registers. The rows are
// transposed into lanes once for a whole run of tiles.
#pragma once

#include "embeddings/gram.h"

namespace spd::embeddings {

inline constexpr int kHalf = kBlock / 2;
using HalfBlock = Lanes<kHalf>;

SPD_INLINE void set_half(Block& block, int half, const HalfBlock& value) {
  block.part[2 * half] = value.part[0];
  block.part[2 * half + 1] = value.part[1];
}

enum class Term { kSquaredDifference, kAbsoluteDifference, kProduct };

// Term by term, for the points times 2^exponent. Differences keep their digits far from the origin
// and between near neighbours, and a processor with separate adders hides their cost.
std::unique_ptr<Tile> pairing_tile(Term term, int exponent);

// ‖x − y‖², faster for long points, with an error of a few tens of ε (‖x − y‖² + slack).
std::unique_ptr<Tile> expanded_tile(double slack);

}  // namespace spd::embeddings
