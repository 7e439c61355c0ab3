"""Kernel-weighted means of positive-definite matrices, and kernel means of distributions."""

from . import datasets
from ._divergences import bregman, riemann_distance
from ._functions import expm, funm, invsqrtm, logm, powm, sqrtm
from ._generator import Generator
from ._image import smooth_image
from ._means import mean
from ._packing import pack, unpack
from ._regressor import SPDRegressor

__version__ = "0.1.0"

__all__ = [
    "Generator",
    "SPDRegressor",
    "bregman",
    "datasets",
    "expm",
    "funm",
    "invsqrtm",
    "logm",
    "mean",
    "pack",
    "powm",
    "riemann_distance",
    "smooth_image",
    "sqrtm",
    "unpack",
]
