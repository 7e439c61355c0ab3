"""Kernel-weighted means of positive-definite matrices, and kernel means of distributions."""

from . import datasets
from ._divergences import bregman, riemann_distance
from ._functions import expm, funm, invsqrtm, logm, powm, sqrtm
from ._generator import Generator
from ._packing import pack, unpack

__version__ = "0.1.0"

__all__ = [
    "Generator",
    "bregman",
    "datasets",
    "expm",
    "funm",
    "invsqrtm",
    "logm",
    "pack",
    "powm",
    "riemann_distance",
    "sqrtm",
    "unpack",
]
