#include "bindings/boundary.h"

namespace spd::bindings {

void register_embeddings(py::module_) {}

}  // namespace spd::bindings
