#include "bindings/boundary.h"
#include "color/ciede2000.h"
#include "color/difference.h"
#include "color/ellipsoids.h"
#include "color/formulas.h"

namespace spd::bindings {
namespace {

using Shape = std::vector<Index>;

// The leading axes of a result whose last `item_axes` are one item.
Shape leading(const py::array& out, int item_axes) {
  return {out.shape(), out.shape() + out.ndim() - item_axes};
}

void register_ellipsoids(py::module_ module) {
  module.def("cmc_metrics", [](py::array lab, double l, double c, py::array out, py::handle jobs) {
    const Array colors = view("lab", lab, 1);
    double* to = output(out);
    run(jobs, [&](Execution& execution) { cmc_metrics(colors, l, c, to, execution); });
  });
  module.def("cie94_metrics", [](py::array lab, bool textiles, py::array out, py::handle jobs) {
    const Array colors = view("lab", lab, 1);
    double* to = output(out);
    run(jobs, [&](Execution& execution) { cie94_metrics(colors, textiles, to, execution); });
  });
  module.def("copy_definite", [](const char* name, py::array p, py::array out, py::handle jobs) {
    const Array matrices = view(name, p, 2);
    double* to = output(out);
    run(jobs, [&](Execution& execution) { copy_definite(matrices, to, execution); });
  });
  module.def("distances",
             [](py::array p, py::array c, py::array x, py::array out, py::handle jobs) {
               const Shape shape = leading(out, 0);
               const Array matrices = view("matrices", p, 2).broadcast(shape);
               const Array centers = view("centers", c, 1).broadcast(shape);
               const Array samples = view("samples", x, 1).broadcast(shape);
               double* to = output(out);
               run(jobs, [&](Execution& execution) {
                 ellipsoid_distances(matrices, centers, samples, to, execution);
               });
             });
  module.def("limits", [](py::array p, py::array c, py::array r, int limit, bool turn_with_hue,
                          py::array out, py::handle jobs) {
    const Array matrices = view("matrices", p, 2), centers = view("centers", c, 1);
    const Array radii = view("radius", r, 0);
    double* to = output(out);
    run(jobs, [&](Execution& execution) {
      ellipsoid_limits(matrices, centers, radii, Limit{limit}, turn_with_hue, to, execution);
    });
  });
  module.def("map_ellipsoids", [](py::array p, const char* name, py::array m, bool image,
                                  py::array out, py::handle jobs) {
    const Shape shape = leading(out, 2);
    const Array matrices = view("matrices", p, 2).broadcast(shape);
    const Array maps = view(name, m, 2).broadcast(shape);
    double* to = output(out);
    run(jobs, [&](Execution& execution) { map_ellipsoids(matrices, maps, image, to, execution); });
  });
}

void register_differences(py::module_ module) {
  module.def("ciede2000_metrics",
             [](py::array lab, double kl, double kc, double kh, py::array out, py::handle jobs) {
               const Array colors = view("lab", lab, 1);
               double* to = output(out);
               run(jobs, [&](Execution& execution) {
                 ciede2000_metrics(colors, {kl, kc, kh}, to, execution);
               });
             });
  module.def("split_pairs", [](py::array lab1, py::array lab2, py::array whole, Index first,
                               py::array midpoints, py::array steps, py::handle jobs) {
    const Array from = view("lab1", lab1, 1).broadcast(leading(whole, 0));
    const Array to = view("lab2", lab2, 1).broadcast(leading(whole, 0));
    const Index count = steps.shape(0);
    double *m = output(midpoints), *z = output(steps);
    run(jobs, [&](Execution& execution) { split_pairs(from, to, first, count, m, z, execution); });
  });
  module.def("pair_differences", [](py::array departures, py::array steps, double scale,
                                    double exponent, py::array out, py::handle jobs) {
    const double *r = numbers(departures), *z = numbers(steps);
    const Index count = out.size();
    double* to = output(out);
    run(jobs, [&](Execution& execution) {
      pair_differences(r, z, count, scale, exponent, to, execution);
    });
  });
}

}  // namespace

void register_color(py::module_ module) {
  register_ellipsoids(module);
  register_differences(module);
}

}  // namespace spd::bindings
