#include "bindings/generator.h"
#include "means/image.h"
#include "means/mean.h"

namespace spd::bindings {

void register_means(py::module_ module) {
  module.def("weighted_means",
             [](py::array p, py::array weights, py::handle phi, py::array out, py::handle jobs) {
               const Array matrices = view("P", p, 2), rows = view("weights", weights, 1);
               const Generator generator = generator_for(phi);
               double* to = output(out);
               run(jobs, [&](Execution& execution) {
                 weighted_means(matrices, rows, generator, to, execution);
               });
             });
  module.def("smooth_image",
             [](py::array p, py::array sigmas, py::array_t<Index, py::array::c_style> voxels,
                py::handle phi, py::array out, py::handle jobs) {
               const Array matrices = view("P", p, 2);
               const std::span shape(p.shape(), p.ndim() - 2);
               const std::span widths(numbers(sigmas), shape.size());
               const std::span inside(voxels.data(), voxels.size());
               const Generator generator = generator_for(phi);
               double* to = output(out);
               return run(jobs, [&](Execution& execution) {
                 return smooth_image(matrices, shape, widths, inside, generator, to, execution);
               });
             });
}

}  // namespace spd::bindings
