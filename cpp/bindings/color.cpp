#include "bindings/boundary.h"
#include "color/ciede2000.h"
#include "color/ellipsoids.h"
#include "color/factors.h"
#include "color/formulas.h"
#include "color/segments.h"

namespace spd::bindings {
namespace {

using Shape = std::vector<Index>;
using Ends = py::array_t<std::int64_t, py::array::c_style>;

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
  module.def(
      "apply_factors", [](py::array b, py::array lab, py::array k, py::array out, py::handle jobs) {
        const Shape shape = leading(out, 2);
        const Array metrics = view("baseline", b, 2).broadcast(shape), colors = view("lab", lab, 1);
        const Array factors = view("factors", k, 1).broadcast(shape);
        double* to = output(out);
        run(jobs,
            [&](Execution& execution) { apply_factors(metrics, colors, factors, to, execution); });
      });
  module.def("cut_segments", [](const char* name1, py::array x, const char* name2, py::array y,
                                py::array whole, Index first, double longest, double largest,
                                py::array midpoints, py::array steps, Ends ends) {
    const Shape shape = leading(whole, 0);
    const Array from = view(name1, x, 1).broadcast(shape), to = view(name2, y, 1).broadcast(shape);
    const Pieces pieces{output(midpoints), output(steps), ends.mutable_data(), ends.size()};
    const ReleaseGil released;
    return cut_segments(from, to, first, longest, largest, pieces);
  });
  module.def("segment_lengths", [](py::array metrics, py::array steps, Ends ends, double exponent,
                                   py::array out, py::handle jobs) {
    const double *g = numbers(metrics), *s = numbers(steps);
    const auto p = static_cast<int>(steps.shape(1));
    const Index count = ends.size();
    const std::int64_t* last = ends.data();
    double* to = output(out);
    run(jobs, [&](Execution& execution) {
      segment_lengths(g, s, last, p, count, exponent, to, execution);
    });
  });
}

}  // namespace

void register_color(py::module_ module) {
  register_ellipsoids(module);
  register_differences(module);
}

}  // namespace spd::bindings
