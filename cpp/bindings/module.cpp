// The extension module. The same sources are built once for each instruction set.
#include "bindings/boundary.h"

PYBIND11_MODULE(SPDKERNEL_MODULE, module) {
  using namespace spd::bindings;
  register_functions(module.def_submodule("functions"));
  register_means(module.def_submodule("means"));
  register_regression(module.def_submodule("regression"));
  register_embeddings(module.def_submodule("embeddings"));
  register_color(module.def_submodule("color"));
}
