#include "bindings/boundary.h"

namespace spd::bindings {

void register_means(py::module_) {}

}  // namespace spd::bindings
