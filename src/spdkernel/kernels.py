"""Positive-definite kernels, for `KernelMean`, `mmd2` and `mmd_test`.

`k(X, Y)` gives a Gram matrix. A σ of None stands for the median distance within the sample that the
kernel is used on, and `k.for_sample(X)` gives the kernel with that σ.
"""

from __future__ import annotations

from ._embeddings.families import Custom, Gaussian, Laplace, LogEuclidean, Matern, Polynomial
from ._embeddings.kernel import Kernel
from ._embeddings.linear import Linear
from ._support.storage import publish as _publish

__all__ = [
    "Custom",
    "Gaussian",
    "Kernel",
    "Laplace",
    "Linear",
    "LogEuclidean",
    "Matern",
    "Polynomial",
]

_publish(__name__)
