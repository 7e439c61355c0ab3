// Between symmetric matrices and rows of their distinct entries. Numbers are moved, never changed,
// so NaN may stand for the background of an image.
#pragma once

#include "core/array.h"

namespace spd {

// For p = 3: xx xy xz yy yz zz; xx xy yy xz yz zz; xx yy zz xy xz yz.
enum class Order { kUpper, kLower, kDiagonal };

// For each packed entry in turn, its place i p + j in the matrix.
std::vector<Index> packed_places(int p, Order order);

// Refuses a finite matrix that is not symmetric.
void pack(const Array& matrices, Order order, double* out, Execution& execution);

// Precondition: each row has p(p + 1)/2 entries.
void unpack(const Array& rows, int p, Order order, double* out, Execution& execution);

}  // namespace spd
