import numpy as np
from numpy.typing import NDArray

from .._support.arrays import Floats, Reals
from .._support.jobs import Jobs

def cmc_metrics(lab: Reals, kl: float, kc: float, out: Floats, jobs: Jobs, /) -> None: ...
def cie94_metrics(lab: Reals, textiles: bool, out: Floats, jobs: Jobs, /) -> None: ...
def distances(P: Reals, centers: Reals, samples: Reals, out: Floats, jobs: Jobs, /) -> None: ...
def limits(
    P: Reals,
    centers: Reals,
    radii: Reals,
    limit: int,
    turn_with_hue: bool,
    out: Floats,
    jobs: Jobs,
    /,
) -> None: ...
def map_ellipsoids(
    P: Reals, name: str, maps: Reals, image: bool, out: Floats, jobs: Jobs, /
) -> None: ...
def ciede2000_metrics(
    lab: Reals, kL: float, kC: float, kH: float, out: Floats, jobs: Jobs, /
) -> None: ...
def apply_factors(B: Reals, lab: Reals, factors: Floats, out: Floats, jobs: Jobs, /) -> None: ...
def cut_segments(
    name1: str,
    start: Reals,
    name2: str,
    end: Reals,
    whole: Floats,
    first: int,
    longest: float,
    largest: float,
    midpoints: Floats,
    steps: Floats,
    ends: NDArray[np.int64],
    /,
) -> int: ...
def segment_lengths(
    metrics: Floats,
    steps: Floats,
    ends: NDArray[np.int64],
    exponent: float,
    out: Floats,
    jobs: Jobs,
    /,
) -> None: ...
