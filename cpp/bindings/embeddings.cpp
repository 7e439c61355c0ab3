#include "bindings/boundary.h"
#include "embeddings/kernels.h"
#include "embeddings/permutations.h"
#include "embeddings/sums.h"

namespace spd::bindings {
namespace {

using namespace embeddings;

Points points_of(const py::array& array) {
  return {numbers(array), array.shape(0), array.shape(1)};
}

Expansion expansion_of(const py::array& points, const py::array& coefficients) {
  return {points_of(points), numbers(coefficients)};
}

// `recipe` is a name and its parameters, or a function of two arrays of points. Keep it alive.
std::unique_ptr<Kernel> kernel_of(py::handle recipe) {
  if (!py::isinstance<py::tuple>(recipe)) {
    return callback_kernel([recipe](Points rows, Points columns, double* values) {
      const HoldGil held;
      // Copies, because the function may change or keep its arguments.
      const auto copy = [](Points p) {
        py::array_t<double> array({p.count, p.size});
        std::copy_n(p.data, array.size(), array.mutable_data());
        return array;
      };
      const py::array block = call(recipe, py::make_tuple(copy(rows), copy(columns)));
      std::copy_n(numbers(block), rows.count * columns.count, values);
    });
  }
  const auto items = recipe.cast<py::tuple>();
  const auto name = items[0].cast<std::string>();
  const auto number = [&](int i) { return items[i].cast<double>(); };
  if (name == "manhattan") return manhattan_distance();
  if (name == "squared distance") return squared_distance();
  if (name == "gaussian") return gaussian_kernel(number(1));
  if (name == "laplace") return laplace_kernel(number(1));
  if (name == "matern") return matern_kernel(number(1), items[2].cast<int>());
  return polynomial_kernel(items[1].cast<int>(), number(2), number(3));
}

// Returns work(kernel, execution), run without the GIL.
template <class Work>
auto with_kernel(py::handle recipe, py::handle jobs, Work work) {
  const std::unique_ptr<Kernel> kernel = kernel_of(recipe);
  return run(jobs, [&](Execution& execution) { return work(*kernel, execution); });
}

py::tuple as_tuple(const SquaredNorm& norm) {
  return py::make_tuple(norm.total, norm.off_diagonal, norm.trace);
}

}  // namespace

void register_embeddings(py::module_ module) {
  module.def("gram_matrix",
             [](py::handle recipe, py::array x, py::array y, py::array out, py::handle jobs) {
               const Points rows = points_of(x), columns = points_of(y);
               const bool is_square = x.is(y);
               double* to = output(out);
               with_kernel(recipe, jobs, [&](const Kernel& kernel, Execution& execution) {
                 is_square ? gram_matrix(kernel, rows, to, execution)
                           : gram_matrix(kernel, rows, columns, to, execution);
               });
             });
  module.def("gram_triangle", [](py::handle recipe, py::array x, py::array out, py::handle jobs) {
    const Points points = points_of(x);
    double* to = output(out);
    with_kernel(recipe, jobs, [&](const Kernel& kernel, Execution& execution) {
      gram_triangle(kernel, points, to, execution);
    });
  });
  module.def("evaluate", [](py::handle recipe, py::array x, py::array a, py::array y, py::array out,
                            py::handle jobs) {
    const Expansion f = expansion_of(x, a);
    const Points queries = points_of(y);
    double* to = output(out);
    with_kernel(recipe, jobs, [&](const Kernel& kernel, Execution& execution) {
      evaluate(kernel, f, queries, to, execution);
    });
  });
  module.def("inner_product", [](py::handle recipe, py::array x, py::array a, py::array y,
                                 py::array b, py::handle jobs) {
    const Expansion f = expansion_of(x, a), g = expansion_of(y, b);
    return with_kernel(recipe, jobs, [&](const Kernel& kernel, Execution& execution) {
      return inner_product(kernel, f, g, execution);
    });
  });
  module.def("squared_norm", [](py::handle recipe, py::array x, py::array a, py::handle jobs) {
    const Expansion f = expansion_of(x, a);
    return as_tuple(with_kernel(recipe, jobs, [&](const Kernel& kernel, Execution& execution) {
      return squared_norm(kernel, f, execution);
    }));
  });
  module.def("compare", [](py::handle recipe, py::array x, py::array a, py::array y, py::array b,
                           py::handle jobs) {
    const Expansion f = expansion_of(x, a), g = expansion_of(y, b);
    const Comparison found =
        with_kernel(recipe, jobs, [&](const Kernel& kernel, Execution& execution) {
          return compare(kernel, f, g, execution);
        });
    return py::make_tuple(as_tuple(found.first), as_tuple(found.second), found.inner);
  });
  module.def("permuted_mmd2", [](py::handle recipe, py::array z, Index first, std::uint64_t seed,
                                 py::array out, py::handle jobs) {
    const Points pooled = points_of(z);
    const Index count = out.size();
    double* to = output(out);
    return with_kernel(recipe, jobs, [&](const Kernel& kernel, Execution& execution) {
      return permuted_mmd2(kernel, pooled, first, seed, count, to, execution);
    });
  });
  module.def("permuted_sums", [](py::array z, Index first, std::uint64_t seed, Index begin,
                                 py::array out, py::handle jobs) {
    const Points pooled = points_of(z);
    const Index count = out.shape(0);
    double* to = output(out);
    run(jobs, [&](Execution& execution) {
      permuted_sums(pooled, first, seed, begin, count, to, execution);
    });
  });
}

}  // namespace spd::bindings
