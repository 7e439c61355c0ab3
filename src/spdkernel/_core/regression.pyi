from collections.abc import Sequence
from typing import Any

from .._support.arrays import Floats, Reals
from .._support.jobs import Jobs

# The strategy that answered most blocks, and whether most were computed in float32.
Report = tuple[str, bool]
# CIEDE2000's kL, kC and kH, or a matrix for each query.
Baseline = tuple[float, ...] | list[Floats] | Reals | None

class Model:
    def predict(
        self, Q: Reals, out: Reals, order: int, B: Baseline, strategy: str | None, jobs: Jobs, /
    ) -> Report: ...
    def predict_grid(
        self,
        axes: Sequence[Floats],
        out: Reals,
        order: int,
        B: Baseline,
        strategy: str | None,
        jobs: Jobs,
        /,
    ) -> Report: ...
    def predict_left_out(self, out: Floats, strategy: str | None, jobs: Jobs, /) -> Report: ...
    def weights(self, Q: Reals, out: Floats, jobs: Jobs, /) -> None: ...
    def support(
        self, Q: Reals, is_euclidean: bool, sizes: Floats, distances: Floats, jobs: Jobs, /
    ) -> None: ...
    def losses(self, bandwidths: Floats, out: Floats, jobs: Jobs, /) -> None: ...

# X, P, residuals, weights, groups, sites, whether those are levels, the leave-out radius, the
# means, the kernels, a covariance, scales, the bandwidth, the degree and the jobs. Gives the model,
# the index of its mean, and its kernel, scales, bandwidth and limit.
def fit(*arguments: Any) -> tuple[Model, int, str, list[float], float, str | None]: ...
def process(
    centers: Floats,
    length_scales: Sequence[float],
    nu: float,
    coefficients: Floats,
    mean: Floats,
    jobs: Jobs,
    /,
) -> Model: ...
