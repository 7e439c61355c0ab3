// The extension module. The same sources are built once for each instruction set.
#include "bindings/boundary.h"

namespace {

// False too where the build has no module for AVX2.
bool cpu_has_avx2() {
#ifdef SPDKERNEL_BUILDS_AVX2
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

}  // namespace

PYBIND11_MODULE(SPDKERNEL_MODULE, module) {
  using namespace spd::bindings;
  module.def("cpu_has_avx2", cpu_has_avx2);
  register_functions(module.def_submodule("functions"));
  register_means(module.def_submodule("means"));
  register_regression(module.def_submodule("regression"));
  register_embeddings(module.def_submodule("embeddings"));
  register_color(module.def_submodule("color"));
}
