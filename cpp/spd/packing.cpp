#include "spd/packing.h"

#include "spd/reader.h"

namespace spd {
namespace {

// Calls visit(i, j) for the row and column of each packed entry in turn.
template <class Visit>
SPD_INLINE void for_each_entry(int p, Order order, Visit visit) {
  for (int i = 0; order == Order::kDiagonal && i < p; ++i) visit(i, i);
  for (int i = 0; i < p; ++i) {
    const int begin = order == Order::kLower ? 0 : order == Order::kUpper ? i : i + 1;
    for (int j = begin, end = order == Order::kLower ? i + 1 : p; j < end; ++j) visit(i, j);
  }
}

template <class Task>
void for_each_copy(Execution& execution, Index count, int p, Task task) {
  with_width(p, count, [&]<int W>() {
    parallel_for(execution, count, grain_for(0.5 * p * p, 4 * W),
                 [&](Index begin, Index end) { task.template operator()<W>(begin, end); });
  });
}

}  // namespace

void pack(const Array& matrices, Order order, double* out, Execution& execution) {
  const int p = matrices.columns();
  const Index size = packed_size(p);
  for_each_copy(execution, matrices.count(), p, [&]<int W>(Index begin, Index end) {
    Reader<W> reader(matrices);
    std::vector<Lanes<W>> packed(size);
    for (Index start = begin; start < end; start += W) {
      reader.unchanged(start);
      const Lanes<W>* from = reader.matrix.data();
      Lanes<W>* to = packed.data();
      for_each_entry(p, order, [&](Index i, Index j) { *to++ = from[i * p + j]; });
      store_records(packed.data(), size, filled(W, start, end), out + start * size);
    }
  });
}

void unpack(const Array& rows, int p, Order order, double* out, Execution& execution) {
  for_each_copy(execution, rows.count(), p, [&]<int W>(Index begin, Index end) {
    Matrices<W> matrix(p);
    std::vector<Lanes<W>> packed(rows.size());
    for (Index start = begin; start < end; start += W) {
      rows.load(start, packed.data());
      const Lanes<W>* from = packed.data();
      for_each_entry(p, order, [&](Index i, Index j) { matrix.set_symmetric(i, j, *from++); });
      matrix.store(out, start, filled(W, start, end));
    }
  });
}

}  // namespace spd
