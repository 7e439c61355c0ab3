#include "bindings/boundary.h"

namespace spd::bindings {

void register_regression(py::module_) {}

}  // namespace spd::bindings
