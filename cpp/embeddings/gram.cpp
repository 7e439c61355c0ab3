#include "embeddings/gram.h"

namespace spd::embeddings {
namespace {

constexpr Index kMostTasks = 256;

// Zeroes the values with j <= i, and returns those with j = i.
Block cut_to_triangle(const Strip& strip, Block* values) {
  const Index offset = strip.row - strip.column;
  Block diagonal = 0.0, position;
  for (int lane = 0; lane < strip.height; ++lane) diagonal[lane] = values[offset + lane][lane];
  for (int lane = 0; lane < kBlock; ++lane) position[lane] = static_cast<double>(offset + lane);
  for (Index j = 0; j < offset + strip.height; ++j) {
    values[j] = keep(position < static_cast<double>(j), values[j]);
  }
  return diagonal;
}

}  // namespace

Gram::Gram(const Kernel& kernel, Points rows, Points columns)
    : kernel_(kernel), rows_(rows), columns_(columns), plan_(kernel.plan(rows.size)) {}

Gram::Gram(const Kernel& kernel, Points points) : Gram(kernel, points, points) {
  is_triangle_ = true;
}

Index Gram::grain(double nanoseconds) const {
  const double columns = static_cast<double>(columns_.count) * (is_triangle_ ? 0.5 : 1.0);
  const double per_row = (plan_.nanoseconds + nanoseconds) * (columns + 2);
  const Index least = ceil_div(rows_.count, kMostTasks * plan_.rows) * plan_.rows;
  return std::max(least, grain_for(per_row, plan_.rows));
}

void Gram::visit(Index begin, Index end, const std::function<void(const Strip&)>& use) const {
  const std::unique_ptr<Tile> tile = kernel_.tile(rows_.size);
  const auto values = std::make_unique_for_overwrite<Block[]>(plan_.columns);
  Block diagonal;
  for (Index top = begin; top < end; top += plan_.rows) {
    const Index bottom = std::min(end, top + plan_.rows);
    tile->set_rows(rows_.slice(top, bottom));
    for (Index left = is_triangle_ ? top : 0; left < columns_.count; left += plan_.columns) {
      const Index right = std::min(columns_.count, left + plan_.columns);
      tile->set_columns(columns_.slice(left, right));
      for (Index row = top; row < bottom; row += kBlock) {
        const Index column = is_triangle_ ? std::max(left, row / kWord * kWord) : left;
        if (column >= right) break;  // The rest of this tile is below the diagonal.
        tile->fill(row - top, column - left, right - left, values.get());
        Strip strip{row, column, right - column, filled(kBlock, row, end), values.get(), nullptr};
        if (is_triangle_ && column <= row) {
          diagonal = cut_to_triangle(strip, values.get());
          strip.diagonal = &diagonal;
        }
        use(strip);
      }
      checkpoint();
    }
  }
}

}  // namespace spd::embeddings
