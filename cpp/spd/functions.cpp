#include "spd/functions.h"

#include "core/buffer.h"
#include "linalg/batched/exponential.h"
#include "spd/blocks.h"
#include "spd/reader.h"

namespace spd {
namespace {

// Reads and decomposes a definite stack, and calls visit(matrix, decomposition, start, lanes).
template <template <int> class Decomposition, class Visit>
void for_each_definite(const Array& definite, Execution& execution, Visit visit) {
  const int p = definite.columns();
  for_each_range(execution, definite.count(), p, [&]<int W>(Index begin, Index end) {
    Reader<W> reader(definite);
    Decomposition<W> decomposition(p);
    for (Index start = begin; start < end; start += W) {
      reader.definite(start, decomposition);
      visit(reader.matrix, decomposition, start, filled(W, start, end));
    }
  });
}

}  // namespace

void require_definite(const Array& matrices, Execution& execution, double* copy) {
  for_each_definite<Cholesky>(matrices, execution,
                              [&](auto& matrix, auto&, Index start, int lanes) {
                                if (copy) matrix.store(copy, start, lanes);
                              });
}

void find_definite(const Array& matrices, bool* out, Execution& execution) {
  const int p = matrices.columns();
  for_each_range(execution, matrices.count(), p, [&]<int W>(Index begin, Index end) {
    Reader<W> reader(matrices);
    Cholesky<W> cholesky(p);
    for (Index start = begin; start < end; start += W) {
      const Mask<W> accepted = reader.accepts(start, cholesky);
      for (int lane = 0; lane < filled(W, start, end); ++lane) out[start + lane] = accepted[lane];
    }
  });
}

void logarithms(const Array& definite, double* out, Execution& execution) {
  const auto visit = [&](auto& matrix, auto& spectrum, Index start, int lanes) {
    spectrum.compose(matrix, [](const auto& value) { return log(value); });
    matrix.store(out, start, lanes);
  };
  for_each_definite<Spectrum>(definite, execution, visit);
}

void powers(const Array& definite, double t, double* out, Execution& execution) {
  const auto invert = [&](auto& matrix, auto& cholesky, Index start, int lanes) {
    cholesky.invert(matrix);
    matrix.store(out, start, lanes);
  };
  if (t == -1) return for_each_definite<Cholesky>(definite, execution, invert);
  const auto visit = [&](auto& matrix, auto& spectrum, Index start, int lanes) {
    spectrum.compose(matrix, [&](const auto& value) {
      return t == 0.5 ? sqrt(value) : t == -0.5 ? 1.0 / sqrt(value) : pow(value, t);
    });
    require_range(spectrum.is_representable(), definite, start, "a power");
    matrix.store(out, start, lanes);
  };
  for_each_definite<Spectrum>(definite, execution, visit);
}

void exponentials(const Array& symmetric, double* out, Execution& execution) {
  const int p = symmetric.columns();
  for_each_range(execution, symmetric.count(), p, [&]<int W>(Index begin, Index end) {
    Reader<W> reader(symmetric);
    Spectrum<W> spectrum(p);
    Matrices<W> scratch(p);
    for (Index start = begin; start < end; start += W) {
      reader.symmetric(start);
      require_range(expm(reader.matrix, 1.0, spectrum, scratch), symmetric, start,
                    "an exponential");
      reader.matrix.store(out, start, filled(W, start, end));
    }
  });
}

void map_eigenvalues(const Array& matrices, bool definite, const ScalarFunction& function,
                     double* out, Execution& execution) {
  const int p = matrices.columns();
  const Index chunk = matrices_per_call(p);
  Buffer values(std::min(chunk, matrices.count()) * p);
  for (Index first = 0; first < matrices.count(); first += chunk) {
    const Index count = std::min(chunk, matrices.count() - first);
    // The eigenvectors wait in `out` while the caller's function runs.
    for_each_range(execution, count, p, [&]<int W>(Index begin, Index end) {
      Reader<W> reader(matrices);
      Spectrum<W> spectrum(p);
      for (Index start = begin; start < end; start += W) {
        if (definite) {
          reader.definite(first + start, spectrum);
        } else {
          reader.symmetric(first + start);
          spectrum.decompose(reader.matrix);
        }
        store_records(spectrum.values.data(), p, filled(W, start, end), &values[start * p]);
        spectrum.vectors.store(out, first + start, filled(W, start, end));
      }
    });
    function({values.data(), static_cast<std::size_t>(count * p)});
    for_each_range(execution, count, p, [&]<int W>(Index begin, Index end) {
      Spectrum<W> spectrum(p);
      Matrices<W> result(p);
      for (Index start = begin; start < end; start += W) {
        const int lanes = filled(W, start, end);
        load_records(&values[start * p], p, lanes, spectrum.values.data());
        for (const Lanes<W>& value : spectrum.values) {
          if (all(is_finite(value))) continue;
          const int lane = first_lane(~is_finite(value));
          matrices.refuse(first + start + lane, "has an eigenvalue that the function maps to " +
                                                    show(value[lane]) + "; it must be finite");
        }
        load_records(out + (first + start) * result.size(), result.size(), lanes,
                     spectrum.vectors.data());
        spectrum.compose(result);
        result.store(out, first + start, lanes);
      }
    });
  }
}

void eigenpairs(const Array& definite, double* values, double* vectors, Execution& execution) {
  const auto visit = [&](auto& matrix, auto& spectrum, Index start, int lanes) {
    spectrum.sort();
    store_records(spectrum.values.data(), matrix.p(), lanes, values + start * matrix.p());
    spectrum.vectors.store(vectors, start, lanes);
  };
  for_each_definite<Spectrum>(definite, execution, visit);
}

void rebase(const Array& matrices, const Array& baselines, bool remove, double* out,
            Execution& execution) {
  const int p = matrices.columns();
  for_each_range(execution, matrices.count(), p, [&]<int W>(Index begin, Index end) {
    Reader<W> reader(matrices), root(baselines);
    Spectrum<W> spectrum(p);
    Cholesky<W> cholesky(p);
    Matrices<W> scratch(p);
    for (Index start = begin; start < end; start += W) {
      if (remove) {
        reader.definite(start, cholesky);
      } else {
        matrices.load(start, reader.matrix.data());
      }
      root.definite(start, spectrum);
      spectrum.compose(root.matrix, [&](const Lanes<W>& value) {
        return remove ? 1.0 / sqrt(value) : sqrt(value);
      });
      congruence(root.matrix, reader.matrix, scratch);
      cholesky.factor(reader.matrix);
      const Mask<W> usable = is_definite(reader.matrix, cholesky);
      if (!all(usable)) {
        baselines.refuse(start + first_lane(~usable),
                         "is so unlike the samples that their combination is singular to working "
                         "precision");
      }
      reader.matrix.store(out, start, filled(W, start, end));
    }
  });
}

}  // namespace spd
