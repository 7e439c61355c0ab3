import numpy as np
from numpy.typing import NDArray

from .._matrices.generator import CorePhi
from .._support.arrays import Floats, Reals
from .._support.jobs import Jobs

def weighted_means(P: Reals, weights: Reals, phi: CorePhi, out: Floats, jobs: Jobs, /) -> None: ...
def smooth_image(
    P: Reals, sigmas: Floats, voxels: NDArray[np.intp], phi: CorePhi, out: Floats, jobs: Jobs, /
) -> bool: ...
