#include <pybind11/stl.h>

#include "bindings/generator.h"
#include "regression/search.h"

namespace spd::bindings {
namespace {

using Optional = std::optional<py::array>;

void register_parts(py::module_ module) {
  py::class_<Design>(module, "Design", py::module_local())
      .def(py::init(
          [](py::array x, Optional metric, Optional weights, Optional groups, py::handle jobs) {
            const Array points = view("X", x, 1);
            const auto matrix = metric ? std::optional(view("kernel", *metric, 2)) : std::nullopt;
            const double* of_weights = weights ? numbers(*weights) : nullptr;
            const double* of_groups = groups ? numbers(*groups) : nullptr;
            return run(jobs, [&](Execution& execution) {
              return Design(points, matrix ? &*matrix : nullptr, of_weights, of_groups, execution);
            });
          }));

  py::class_<Kernel>(module, "Kernel", py::module_local())
      .def(
          py::init([](const Design& design, const std::string& name, py::array p, py::handle jobs) {
            const Array matrices = view("P", p, 2);
            const Shape shape = name == "matrix"    ? Shape::kMatrix
                                : name == "inverse" ? Shape::kInverse
                                                    : Shape::kIsotropic;
            return run(jobs, [&](Execution& execution) {
              return std::make_unique<Kernel>(design, shape, &matrices, execution);
            });
          }),
          py::keep_alive<1, 2>());

  py::class_<Transform>(module, "Transform", py::module_local())
      .def(py::init([](const Design& design, py::handle phi, py::array p, py::handle jobs) {
             const Array matrices = view("P", p, 2);
             const Generator generator = generator_for(phi);
             return run(jobs, [&](Execution& execution) {
               return std::make_unique<Transform>(matrices, generator,
                                                  Layout{design.rank, design.n}, execution);
             });
           }),
           py::keep_alive<1, 3>());
}

void register_smoother(py::module_ module) {
  // Binds a method that maps points to one output.
  const auto at_points = [](auto method) {
    return [method](const Smoother& self, py::array q, double h, py::array out, py::handle jobs) {
      const Array points = view("Q", q, 1);
      double* to = output(out);
      run(jobs, [&](Execution& execution) { (self.*method)(points, h, to, execution); });
    };
  };
  py::class_<Smoother>(module, "Smoother", py::module_local())
      .def(py::init([](const Kernel& kernel, const Transform& transform, py::array p, int degree,
                       bool skips) {
             return std::make_unique<Smoother>(kernel, transform, view("P", p, 2), degree, skips);
           }),
           py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>())
      .def("predict", at_points(&Smoother::predict))
      .def("weights", at_points(&Smoother::weights))
      .def("predict_grid",
           [](const Smoother& self, const std::vector<py::array>& given, double h, py::array out,
              py::handle jobs) {
             std::vector<std::span<const double>> axes;
             for (const py::array& axis : given) axes.emplace_back(numbers(axis), axis.size());
             double* to = output(out);
             run(jobs, [&](Execution& execution) { self.predict_grid(axes, h, to, execution); });
           })
      .def("predict_left_out",
           [](const Smoother& self, double h, py::array out, py::handle jobs) {
             double* to = output(out);
             run(jobs, [&](Execution& execution) { self.predict_left_out(h, to, execution); });
           })
      .def("support",
           [](const Smoother& self, py::array q, double h, py::array sizes, py::array distances,
              py::handle jobs) {
             const Array points = view("Q", q, 1);
             double *first = output(sizes), *second = output(distances);
             run(jobs,
                 [&](Execution& execution) { self.support(points, h, first, second, execution); });
           })
      .def("losses", [](const Smoother& self, py::array h, py::array out, py::handle jobs) {
        const std::span bandwidths(numbers(h), h.size());
        double* to = output(out);
        run(jobs, [&](Execution& execution) { self.losses(bandwidths, to, execution); });
      });
}

}  // namespace

void register_regression(py::module_ module) {
  register_parts(module);
  register_smoother(module);
  module.def("search", [](const std::vector<const Smoother*>& smoothers, std::optional<double> h,
                          py::handle jobs) {
    const Choice choice =
        run(jobs, [&](Execution& execution) { return search(smoothers, h, execution); });
    const char* limit = choice.limit == Limit::kNearest    ? "nearest"
                        : choice.limit == Limit::kConstant ? "constant"
                                                           : nullptr;
    return py::make_tuple(choice.smoother, choice.bandwidth, limit);
  });
}

}  // namespace spd::bindings
