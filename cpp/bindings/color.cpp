#include "bindings/boundary.h"

namespace spd::bindings {

void register_color(py::module_) {}

}  // namespace spd::bindings
