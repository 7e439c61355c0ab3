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

}  // namespace spd
