#include "bindings/boundary.h"
#include "means/riemann_mean.h"
#include "spd/divergences.h"
#include "spd/generator_divergence.h"
#include "spd/packing.h"

namespace spd::bindings {
namespace {

// Calls job(stack, out, execution).
template <class Job>
void map_stack(const char* name, const py::array& matrices, py::array& out, py::handle jobs,
               Job job) {
  const Array stack = view(name, matrices, 2);
  double* to = output(out);
  run(jobs, [&](Execution& execution) { job(stack, to, execution); });
}

// Calls job(G, H, out, execution) with both stacks broadcast to the shape of `out`.
template <class Job>
void map_pairs(const py::array& g, const py::array& h, py::array& out, py::handle jobs, Job job) {
  const std::vector<Index> shape(out.shape(), out.shape() + out.ndim());
  const Array first = view("G", g, 2).broadcast(shape), second = view("H", h, 2).broadcast(shape);
  double* to = output(out);
  run(jobs, [&](Execution& execution) { job(first, second, to, execution); });
}

}  // namespace

void register_functions(py::module_ module) {
  module.def("require_finite",
             [](const char* name, py::array values, int item_axes, py::handle jobs) {
               const Array array = view(name, values, item_axes);
               run(jobs, [&](Execution& execution) { array.require_finite(execution); });
             });
  module.def("require_definite", [](const char* name, py::array p, py::handle jobs) {
    const Array stack = view(name, p, 2);
    run(jobs, [&](Execution& execution) { require_definite(stack, execution); });
  });
  module.def("copy_definite", [](const char* name, py::array p, py::array out, py::handle jobs) {
    map_stack(name, p, out, jobs, [](const Array& stack, double* to, Execution& execution) {
      require_definite(stack, execution, to);
    });
  });
  module.def("find_definite", [](py::array p, py::array out, py::handle jobs) {
    const Array stack = view("P", p, 2);
    bool* to = static_cast<bool*>(out.mutable_data());
    run(jobs, [&](Execution& execution) { find_definite(stack, to, execution); });
  });
  module.def("logarithms", [](const char* name, py::array p, py::array out, py::handle jobs) {
    map_stack(name, p, out, jobs, logarithms);
  });
  module.def("exponentials", [](const char* name, py::array s, py::array out, py::handle jobs) {
    map_stack(name, s, out, jobs, exponentials);
  });
  module.def("powers", [](const char* name, py::array p, double t, py::array out, py::handle jobs) {
    map_stack(name, p, out, jobs, [&](const Array& stack, double* to, Execution& execution) {
      powers(stack, t, to, execution);
    });
  });
  module.def("map_eigenvalues", [](const char* name, py::array p, bool definite,
                                   py::handle function, py::array out, py::handle jobs) {
    map_stack(name, p, out, jobs, [&](const Array& stack, double* to, Execution& execution) {
      map_eigenvalues(stack, definite, scalar_function(function), to, execution);
    });
  });
  module.def("eigenpairs", [](const char* name, py::array p, py::array values, py::array vectors,
                              py::handle jobs) {
    double* of_values = output(values);
    map_stack(name, p, vectors, jobs, [&](const Array& stack, double* to, Execution& execution) {
      eigenpairs(stack, of_values, to, execution);
    });
  });
  module.def("rebase", [](const char* name, py::array p, const char* baseline_name,
                          py::array baselines, bool remove, py::array out, py::handle jobs) {
    const Array roots = view(baseline_name, baselines, 2);
    map_stack(name, p, out, jobs, [&](const Array& stack, double* to, Execution& execution) {
      rebase(stack, roots, remove, to, execution);
    });
  });
  module.def("riemann_distances",
             [](py::array g, py::array h, bool squared, py::array out, py::handle jobs) {
               map_pairs(g, h, out, jobs, [&](auto& a, auto& b, double* to, Execution& execution) {
                 riemann_distances(a, b, squared, to, execution);
               });
             });
  module.def("bregman_divergences",
             [](py::array g, py::array h, double t, py::array out, py::handle jobs) {
               map_pairs(g, h, out, jobs, [&](auto& a, auto& b, double* to, Execution& execution) {
                 bregman_divergences(a, b, t, to, execution);
               });
             });
  module.def("generator_divergences",
             [](py::array g, py::array h, py::handle phi, py::handle antiderivative, py::array out,
                py::handle jobs) {
               map_pairs(g, h, out, jobs, [&](auto& a, auto& b, double* to, Execution& execution) {
                 generator_divergences(a, b, scalar_function(phi), scalar_function(antiderivative),
                                       to, execution);
               });
             });
  module.def("riemann_means", [](py::array p, py::array weights, py::array out, py::handle jobs) {
    const Array rows = view("weights", weights, 1);
    map_stack("P", p, out, jobs, [&](const Array& stack, double* to, Execution& execution) {
      riemann_means(stack, rows, to, execution);
    });
  });
  module.def("pack", [](py::array p, int order, py::array out, py::handle jobs) {
    map_stack("P", p, out, jobs, [&](const Array& stack, double* to, Execution& execution) {
      pack(stack, Order{order}, to, execution);
    });
  });
  module.def("unpack", [](py::array v, int p, int order, py::array out, py::handle jobs) {
    const Array rows = view("v", v, 1);
    double* to = output(out);
    run(jobs, [&](Execution& execution) { unpack(rows, p, Order{order}, to, execution); });
  });
}

}  // namespace spd::bindings
