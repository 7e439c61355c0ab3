// For as long as it lives, the loops of a call report their progress as one stretch of the whole.
#pragma once

#include "runtime/parallel.h"

namespace spd {

class Stage {
 public:
  // `from` and `to` are fractions of the enclosing stage.
  Stage(Execution& execution, double from, double to)
      : execution_(execution), begin_(execution.stage_begin), end_(execution.stage_end) {
    execution.stage_begin = std::lerp(begin_, end_, from);
    execution.stage_end = std::lerp(begin_, end_, to);
  }
  // The stretch of items [first, last) out of `count`.
  Stage(Execution& execution, Index first, Index last, Index count)
      : Stage(execution, static_cast<double>(first) / count, static_cast<double>(last) / count) {}
  Stage(const Stage&) = delete;
  ~Stage() {
    execution_.stage_begin = begin_;
    execution_.stage_end = end_;
  }

 private:
  Execution& execution_;
  double begin_, end_;
};

}  // namespace spd
