"""Kernel-weighted means of positive-definite matrices, and kernel means of distributions."""

from . import datasets, kernels
from ._divergences import bregman, riemann_distance
from ._embeddings.expansion import KernelExpansion
from ._embeddings.mean import KernelMean
from ._embeddings.mmd import MMDTestResult, mmd2, mmd_test
from ._estimator import NotFittedError
from ._functions import expm, funm, invsqrtm, logm, powm, sqrtm
from ._generator import Generator
from ._image import smooth_image
from ._means import mean
from ._packing import pack, unpack
from ._regressor import SPDRegressor
from ._riemann_mean import riemann_mean

__version__ = "0.1.0"

__all__ = [
    "Generator",
    "KernelExpansion",
    "KernelMean",
    "MMDTestResult",
    "NotFittedError",
    "SPDRegressor",
    "bregman",
    "datasets",
    "expm",
    "funm",
    "invsqrtm",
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
