#include <pybind11/stl.h>

#include "bindings/generator.h"
#include "regression/predict.h"
#include "regression/search/choose.h"

namespace spd::bindings {
namespace {

using OptionalArray = std::optional<py::array>;
using Forced = std::optional<std::string>;

constexpr const char* kStrategies[] = {"pruned", "dense", "grid"};

// A model, and the Python objects that it views.
struct BoundModel {
  Model model;
  py::object owners;
  std::optional<Array> residuals = {};
};

std::optional<Strategy> strategy_named(const Forced& name) {
  for (int k = 0; name && k < 3; ++k) {
    if (*name == kStrategies[k]) return Strategy{k};
  }
  return {};
}

// The name of the strategy that answered most blocks, and whether most were in float32.
py::tuple describe(const Report& report) {
  const auto most = std::ranges::max_element(report.blocks);
  return py::make_tuple(kStrategies[most - report.blocks.begin()], 2 * report.in_float32 > *most);
}

// `order` is as for pack, or -1. `baseline` is None, CIEDE2000's factors, a list of a grid's
// roots, or a matrix for each query.
Destination destination_for(py::array& out, int order, py::handle baseline) {
  const bool is_float32 = py::isinstance<py::array_t<float, py::array::c_style>>(out);
  Destination destination{is_float32 ? out.mutable_data() : output(out), is_float32};
  if (order >= 0) destination.order = Order{order};
  if (py::isinstance<py::tuple>(baseline)) {
    const auto [l, c, h] = baseline.cast<std::array<double, 3>>();
    destination.ciede2000 = ViewingFactors{l, c, h};
  } else if (py::isinstance<py::list>(baseline)) {
    for (const py::array& root : baseline.cast<std::vector<py::array>>()) {
      destination.roots.emplace_back(numbers(root), root.size());
    }
  } else if (!baseline.is_none()) {
    destination.baselines = view("baseline", py::reinterpret_borrow<py::array>(baseline), 2);
  }
  return destination;
}

py::tuple fit_regression(py::array x, py::array p, py::array r, OptionalArray weights,
                         OptionalArray groups, OptionalArray sites, bool are_levels, double radius,
                         py::list phis, std::vector<std::string> kernels, OptionalArray covariance,
                         std::vector<double> scales, std::optional<double> h, int degree,
                         py::handle jobs) {
  const auto of = [](const OptionalArray& array) { return array ? numbers(*array) : nullptr; };
  Design design{view("X", x, 1), of(weights), of(groups), of(sites), are_levels};
  if (radius > 0) design.leave_out_radii.assign(design.points.columns(), radius);
  const Array matrices = view("P", p, 2), residuals = view("P", r, 2);
  Candidates candidates{{}, kernels, {}, scales, h, degree};
  for (py::handle phi : phis) candidates.generators.push_back(generator_for(phi));
  if (covariance) candidates.covariance = view("kernel", *covariance, 2);
  const Choice choice = run(jobs, [&](Execution& execution) {
    return choose_model(design, matrices, residuals, candidates, execution);
  });
  constexpr const char* kLimits[] = {nullptr, "nearest", "constant"};
  return py::make_tuple(
      BoundModel{choice.model, py::make_tuple(x, r, weights, groups, sites, phis), residuals},
      choice.generator, choice.kernel, choice.scales, choice.model.bandwidth,
      kLimits[static_cast<int>(choice.limit)]);
}

}  // namespace

void register_regression(py::module_ module) {
  py::class_<BoundModel>(module, "Model", py::module_local())
      .def("predict",
           [](const BoundModel& self, py::array q, py::array out, int order, py::handle baseline,
              Forced forced, py::handle jobs) {
             const Array points = view("Q", q, 1);
             const Destination to = destination_for(out, order, baseline);
             return describe(run(jobs, [&](Execution& execution) {
               return predict(self.model, points, to, strategy_named(forced), execution);
             }));
           })
      .def("predict_grid",
           [](const BoundModel& self, const std::vector<py::array>& given, py::array out, int order,
              py::handle baseline, Forced forced, py::handle jobs) {
             Axes axes;
             for (const py::array& axis : given) axes.emplace_back(numbers(axis), axis.size());
             const Destination to = destination_for(out, order, baseline);
             return describe(run(jobs, [&](Execution& execution) {
               return predict_grid(self.model, axes, to, strategy_named(forced), execution);
             }));
           })
      .def("predict_left_out",
           [](const BoundModel& self, py::array out, Forced forced, py::handle jobs) {
             double* to = output(out);
             return describe(run(jobs, [&](Execution& execution) {
               return predict_left_out(self.model, to, strategy_named(forced), execution);
             }));
           })
      .def("weights",
           [](const BoundModel& self, py::array q, py::array out, py::handle jobs) {
             const Array points = view("Q", q, 1);
             double* to = output(out);
             run(jobs,
                 [&](Execution& execution) { sample_weights(self.model, points, to, execution); });
           })
      .def("support",
           [](const BoundModel& self, py::array q, bool is_euclidean, py::array sizes,
              py::array distances, py::handle jobs) {
             const Array points = view("Q", q, 1);
             double *first = output(sizes), *second = output(distances);
             run(jobs, [&](Execution& execution) {
               support(self.model, points, is_euclidean, first, second, execution);
             });
           })
      .def("losses", [](const BoundModel& self, py::array h, py::array out, py::handle jobs) {
        const std::span bandwidths(numbers(h), h.size());
        double* to = output(out);
        run(jobs, [&](Execution& execution) {
          LeaveOneOut(self.model.samples(), self.residuals.value(), execution)
              .losses(self.model, bandwidths, to, execution);
        });
      });
  module.def("fit", fit_regression);
  module.def("process", [](py::array x, std::vector<double> scales, double smoothness, py::array a,
                           py::array m, py::handle jobs) {
    const Array centres = view("centers", x, 1);
    const Array coefficients = view("coefficients", a, 2), mean = view("mean", m, 2);
    Model model = run(jobs, [&](Execution& execution) {
      return Model::of_process(centres, scales, smoothness, coefficients, mean, execution);
    });
    return BoundModel{std::move(model), x};
  });
}

}  // namespace spd::bindings
