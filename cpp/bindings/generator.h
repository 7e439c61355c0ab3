#pragma once

#include "bindings/boundary.h"
#include "means/phi_table.h"

namespace spd::bindings {

// `phi` is a power, or a tuple of a caller's φ and φ⁻¹ that work in place. Keep it alive.
inline Generator generator_for(py::handle phi) {
  if (!py::isinstance<py::tuple>(phi)) return {phi.cast<double>(), {}, {}};
  const auto pair = py::reinterpret_borrow<py::tuple>(phi);
  return {0, scalar_function(pair[0]), scalar_function(pair[1])};
}

}  // namespace spd::bindings
