#include "core/array.h"

#include <cstdio>
#include <stdexcept>

namespace spd {
namespace {

// Past this size a single step that visits every entry would keep Ctrl-C waiting.
constexpr Index kLargestMatrix = 2048;

}  // namespace

Array::Array(std::string name, const void* data, bool is_float32, std::vector<Axis> axes,
             int item_axes)
    : name_(std::move(name)),
      data_(static_cast<const char*>(data)),
      is_float32_(is_float32),
      item_axes_(item_axes),
      axes_(std::move(axes)) {
  if (item_axes >= 1) columns_ = axes_.back();
  if (item_axes == 2) rows_ = axes_[axes_.size() - 2];
  if (rows_.length == columns_.length && rows_.length > kLargestMatrix) {
    throw std::invalid_argument(name_ + " holds matrices of size " + std::to_string(rows_.length) +
                                "; the largest supported is " + std::to_string(kLargestMatrix));
  }
  axes_.resize(axes_.size() - item_axes);
  index_axes();
}

Array Array::of_matrices(std::string name, const double* data, Index count, int p) {
  const Index row = p * Index{sizeof(double)};
  return Array(std::move(name), data, false, {{count, p * row}, {p, row}, {p, sizeof(double)}}, 2);
}

void Array::index_axes() {
  Index dense_stride = is_float32_ ? sizeof(float) : sizeof(double);
  is_contiguous_ = reinterpret_cast<std::uintptr_t>(data_) % dense_stride == 0;
  const auto pass = [&](const Axis& axis) {
    is_contiguous_ &= axis.length == 1 || axis.stride == dense_stride;
    dense_stride *= axis.length;
  };
  pass(columns_);
  pass(rows_);
  std::for_each(axes_.rbegin(), axes_.rend(), pass);
  count_ = 1;
  for (const Axis& axis : axes_) count_ *= axis.length;
}

Array Array::broadcast(std::span<const Index> shape) const {
  Array result = *this;
  result.added_axes_ = static_cast<int>(shape.size() - axes_.size());
  result.axes_.insert(result.axes_.begin(), result.added_axes_, {1, 0});
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (result.axes_[k].length != shape[k]) result.axes_[k] = {shape[k], 0};
  }
  result.index_axes();
  return result;
}

Array Array::select(std::span<const Index> items) const {
  Array result = *this;
  result.selection_ = items.data();
  result.count_ = std::ssize(items);
  result.is_contiguous_ = false;
  return result;
}

const char* Array::address(Index item) const {
  if (selection_) item = selection_[item];
  if (axes_.empty()) return data_;
  Index offset = 0;
  for (std::size_t k = axes_.size() - 1; k > 0; --k) {
    offset += item % axes_[k].length * axes_[k].stride;
    item /= axes_[k].length;
  }
  return data_ + offset + item * axes_[0].stride;
}

void Array::gather(Index start, int lanes, double* to, Index entry_stride) const {
  const char* items[kBlock];
  for (int lane = 0; lane < lanes; ++lane)
    items[lane] = address(std::min(start + lane, count_ - 1));
  const auto read = [&]<class Number>(Number number) {
    for (Index row = 0; row < rows_.length; ++row) {
      for (Index column = 0; column < columns_.length; ++column, to += entry_stride) {
        const Index offset = row * rows_.stride + column * columns_.stride;
        for (int lane = 0; lane < lanes; ++lane) {
          std::memcpy(&number, items[lane] + offset, sizeof number);
          to[lane] = number;
        }
      }
    }
  };
  is_float32_ ? read(0.0f) : read(0.0);
}

std::string Array::label(Index item, const std::string& inner) const {
  item = std::min(item, count_ - 1);
  if (selection_) item = selection_[item];
  std::string index = inner;
  for (Index k = std::ssize(axes_) - 1; k >= added_axes_; --k) {
    const Index position = axes_[k].stride == 0 ? 0 : item % axes_[k].length;
    index = std::to_string(position) + (index.empty() ? "" : ", ") + index;
    item /= axes_[k].length;
  }
  return index.empty() ? name_ : name_ + "[" + index + "]";
}

void Array::refuse(Index item, const std::string& cause) const {
  throw std::invalid_argument(label(item, "") + " " + cause);
}

void Array::require_finite(Index item, double limit) const {
  std::vector<double> numbers(size());
  copy(item, numbers.data());
  for (Index entry = 0; entry < size(); ++entry) {
    const double number = numbers[entry];
    if (std::abs(number) <= limit) continue;
    const bool finite = std::isfinite(number);
    const std::string found = finite ? show(number) : std::isnan(number) ? "NaN" : "infinite";
    const std::string column = std::to_string(entry % columns());
    if (item_axes_ == 2 && !finite) {
      refuse(item, "is not finite: entry (" + std::to_string(entry / columns()) + ", " + column +
                       ") is " + found);
    }
    throw std::invalid_argument(
        label(item, item_axes_ == 1 ? column : "") + " is " + found + "; every value must be " +
        (finite ? "within ±" + show(limit) + ", so change its units" : "finite"));
  }
}

void Array::require_finite(Execution& execution, double limit) const {
  const Index grain = grain_for(size() * (is_dense() ? 0.2 : 1.0), kBlock);
  parallel_for(execution, count_, grain, [&](Index begin, Index end) {
    Mask<kBlock> sound = ~std::uint64_t{0};
    if (is_dense()) {
      const double* numbers = reinterpret_cast<const double*>(data_);
      Index i = begin * size();
      for (; i + kBlock <= end * size(); i += kBlock)
        sound &= abs(Block::load(numbers + i)) <= limit;
      for (; i < end * size(); ++i) sound &= abs(Block(numbers[i])) <= limit;
    } else {
      std::vector<Block> entries(size());
      for (Index start = begin; start < end; start += kBlock) {
        load(start, entries.data());
        for (const Block& entry : entries) sound &= abs(entry) <= limit;
      }
    }
    for (Index item = begin; !all(sound) && item < end; ++item) require_finite(item, limit);
  });
}

std::string show(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.6g", value);
  return text;
}

}  // namespace spd
