from .._support.arrays import Floats, Reals
from .._support.jobs import Jobs

def cmc_metrics(lab: Reals, kl: float, kc: float, out: Floats, jobs: Jobs, /) -> None: ...
def cie94_metrics(lab: Reals, textiles: bool, out: Floats, jobs: Jobs, /) -> None: ...
def copy_definite(name: str, P: Reals, out: Floats, jobs: Jobs, /) -> None: ...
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
def split_pairs(
    lab1: Reals,
    lab2: Reals,
    whole: Floats,
    first: int,
    midpoints: Floats,
    steps: Floats,
    jobs: Jobs,
    /,
) -> None: ...
def pair_differences(
    departures: Floats, steps: Floats, scale: float, exponent: float, out: Floats, jobs: Jobs, /
) -> None: ...
