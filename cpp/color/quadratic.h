// Quadratic forms in two or three dimensions, across lanes.
#pragma once

#include "linalg/matrices.h"

namespace spd {

// xᵀ A y.
SPD_INLINE Block bilinear(int p, const Block* x, const Block* a, const Block* y) {
  Block sum = 0.0;
  with_size<kBlock>(p, [&](auto size) {
    for (int i = 0; i < size; ++i) {
      Block row = 0.0;
      for (int j = 0; j < size; ++j) row += a[i * size + j] * y[j];
      sum += x[i] * row;
    }
  });
  return sum;
}

// Brings the largest entry near 1, so that squares stay in range, and returns the factor taken out.
SPD_INLINE Block normalise(Block* vector, int size) {
  Block largest = 0.0;
  for (int i = 0; i < size; ++i) largest = max(largest, abs(vector[i]));
  const Block scale = binade(largest), inverse = binade_inverse(scale);
  for (int i = 0; i < size; ++i) vector[i] *= inverse;
  return scale;
}

}  // namespace spd
