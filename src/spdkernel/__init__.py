"""Kernel-weighted means of symmetric positive-definite matrices, and kernel means of distributions."""

from . import datasets
from ._functions import expm, funm, invsqrtm, logm, powm, sqrtm
from ._generator import Generator

__version__ = "0.1.0"

__all__ = [
    "Generator",
    "datasets",
    "expm",
    "funm",
    "invsqrtm",
    "logm",
    "powm",
    "sqrtm",
]
