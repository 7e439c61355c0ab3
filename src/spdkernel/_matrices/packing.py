"""Between symmetric matrices and rows of their distinct entries, as files hold tensors."""

from __future__ import annotations

import math
from typing import Literal, get_args

from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, allocate, as_matrices, as_reals
from .._support.jobs import Jobs

Order = Literal["upper", "lower", "diagonal"]

_ORDERS = get_args(Order)  # In the order of the core's enumeration.


def order_number(order: Order) -> int:
    if not isinstance(order, str) or order not in _ORDERS:
        raise ValueError(f"order must be one of {list(_ORDERS)}; got {order!r}")
    return _ORDERS.index(order)


def pack(P: ArrayLike, order: Order, *, n_jobs: int | None = -1) -> Floats:
    """The distinct entries of symmetric matrices: (..., p, p) to (..., p(p + 1)/2).

    See `unpack` for `order`. A finite matrix that is not symmetric is refused.
    """
    P = as_matrices("P", P)
    p = P.shape[-1]
    out = allocate((*P.shape[:-2], p * (p + 1) // 2))
    _core.functions.pack(P, order_number(order), out, Jobs(n_jobs))
    return out


def unpack(v: ArrayLike, order: Order, *, n_jobs: int | None = -1) -> Floats:
    """Symmetric matrices from their distinct entries: (..., p(p + 1)/2) to (..., p, p).

    `order` has no default, because programs differ and a wrong guess often still looks plausible:

    - "upper": xx xy xz yy yz zz, the upper triangle row by row;
    - "lower": xx xy yy xz yz zz, the lower triangle row by row;
    - "diagonal": xx yy zz xy xz yz, the diagonal and then the rest as in "upper".

    Numbers are moved as they are, NaN included: off-diagonal entries are not scaled.
    """
    v = as_reals("v", v)
    p = math.isqrt(2 * v.shape[-1]) if v.ndim else 0
    if p == 0 or p * (p + 1) != 2 * v.shape[-1]:
        raise ValueError(
            f"v must have shape (..., p(p + 1)/2), a last axis of 1, 3, 6, 10, ...; got {v.shape}"
        )
    out = allocate((*v.shape[:-1], p, p))
    _core.functions.unpack(v, p, order_number(order), out, Jobs(n_jobs))
    return out
