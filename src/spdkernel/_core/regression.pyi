from collections.abc import Sequence

from .._matrices.generator import CorePhi
from .._support.arrays import Floats, Reals
from .._support.jobs import Jobs

class Design:
    def __init__(
        self,
        X: Reals,
        metric: Reals | None,
        weights: Floats | None,
        groups: Floats | None,
        jobs: Jobs,
        /,
    ) -> None: ...

class Kernel:
    def __init__(self, design: Design, shape: str, P: Reals, jobs: Jobs, /) -> None: ...

class Transform:
    def __init__(self, design: Design, phi: CorePhi, P: Reals, jobs: Jobs, /) -> None: ...

class Smoother:
    def __init__(
        self, kernel: Kernel, transform: Transform, P: Reals, degree: int, skips: bool, /
    ) -> None: ...
    def predict(self, Q: Reals, h: float, out: Floats, jobs: Jobs, /) -> None: ...
    def predict_grid(
        self, axes: Sequence[Floats], h: float, out: Floats, jobs: Jobs, /
    ) -> None: ...
    def predict_left_out(self, h: float, out: Floats, jobs: Jobs, /) -> None: ...
    def weights(self, Q: Reals, h: float, out: Floats, jobs: Jobs, /) -> None: ...
    def support(
        self, Q: Reals, h: float, sizes: Floats, distances: Floats, jobs: Jobs, /
    ) -> None: ...
    def losses(self, bandwidths: Floats, out: Floats, jobs: Jobs, /) -> None: ...

def search(
    smoothers: Sequence[Smoother], h: float | None, jobs: Jobs, /
) -> tuple[int, float, str | None]: ...
