#include "spd/packing.h"

#include "spd/reader.h"

namespace spd {

std::vector<Index> packed_places(int p, Order order) {
  std::vector<Index> places;
  for (Index i = 0; order == Order::kDiagonal && i < p; ++i) places.push_back(i * p + i);
  for (Index i = 0; i < p; ++i) {
    const Index begin = order == Order::kLower ? 0 : order == Order::kUpper ? i : i + 1;
    const Index end = order == Order::kLower ? i + 1 : p;
    for (Index j = begin; j < end; ++j) places.push_back(i * p + j);
  }
  return places;
}

void pack(const Array& matrices, Order order, double* out, Execution& execution) {
  const int p = matrices.columns();
  const std::vector<Index> places = packed_places(p, order);
  std::vector<Index> mirrors = places;
  for (Index& place : mirrors) place = place % p * p + place / p;
  parallel_for(execution, matrices.count(), grain_for(0.5 * p * p), [&](Index begin, Index end) {
    Reader<1> reader(matrices);
    std::vector<double> room(matrices.size());
    double* to = out + begin * std::ssize(places);
    for (Index item = begin; item < end; ++item) {
      const double* matrix = matrices.read(item, room.data());
      bool is_exact = true;
      for (std::size_t k = 0; k < places.size(); ++k) {
        is_exact &= (*to++ = matrix[places[k]]) == matrix[mirrors[k]];
      }
      if (is_exact) continue;
      const auto is_finite = [](double entry) { return std::isfinite(entry); };
      if (std::all_of(matrix, matrix + matrices.size(), is_finite)) reader.symmetric(item);
    }
  });
}

void unpack(const Array& rows, int p, Order order, double* out, Execution& execution) {
  std::vector<Index> sources(Index{p} * p);
  for (Index k = 0; const Index place : packed_places(p, order)) {
    sources[place] = sources[place % p * p + place / p] = k++;
  }
  parallel_for(execution, rows.count(), grain_for(0.5 * p * p), [&](Index begin, Index end) {
    std::vector<double> room(rows.size());
    double* to = out + begin * std::ssize(sources);
    for (Index item = begin; item < end; ++item) {
      const double* row = rows.read(item, room.data());
      for (const Index source : sources) *to++ = row[source];
    }
  });
}

}  // namespace spd
