"""Kernel-weighted means of positive-definite matrices, and kernel means of distributions."""

from . import datasets, kernels
from ._embeddings.expansion import KernelExpansion
from ._embeddings.mean import Interval, KernelMean
from ._embeddings.mmd import MMDTestResult, mmd2, mmd_test
from ._matrices.definite import is_spd
from ._matrices.divergences import bregman, riemann_distance
from ._matrices.functions import expm, funm, invsqrtm, logm, powm, sqrtm
from ._matrices.generator import Generator
from ._matrices.means import mean
from ._matrices.packing import pack, unpack
from ._matrices.riemann_mean import riemann_mean
from ._regressor import SPDRegressor, Support
from ._regressor.image import smooth_image
from ._regressor.process.estimator import SPDGaussianProcess
from ._support.estimator import NotFittedError
from ._support.storage import publish as _publish

__version__ = "0.2.0"

__all__ = [
    "Generator",
    "Interval",
    "KernelExpansion",
    "KernelMean",
    "MMDTestResult",
    "NotFittedError",
    "SPDGaussianProcess",
    "SPDRegressor",
    "Support",
    "bregman",
    "datasets",
    "expm",
    "funm",
    "invsqrtm",
    "is_spd",
    "kernels",
    "logm",
    "mean",
    "mmd2",
    "mmd_test",
    "pack",
    "powm",
    "riemann_distance",
    "riemann_mean",
    "smooth_image",
    "sqrtm",
    "unpack",
]

_publish(__name__)
