"""Two classic tables of colour-discrimination data, as centres and precision matrices.

With `as_ellipsoids=True` each comes as a `color.Ellipsoids` that names its coordinates.
"""

from importlib.resources import files
from typing import Literal, overload

import numpy as np

from .._support.arrays import Floats
from ..color import Ellipsoids

__all__ = ["load_macadam", "load_rit_dupont"]


def _columns(file: str, columns: range) -> Floats:
    lines = (files(__name__) / file).read_text("utf-8").splitlines()
    return np.loadtxt(lines, delimiter=",", skiprows=1, usecols=columns)


@overload
def load_rit_dupont(*, as_ellipsoids: Literal[False] = False) -> tuple[Floats, Floats]: ...
@overload
def load_rit_dupont(*, as_ellipsoids: Literal[True]) -> Ellipsoids: ...
def load_rit_dupont(*, as_ellipsoids: bool = False) -> tuple[Floats, Floats] | Ellipsoids:
    """The 19 RIT-DuPont ellipsoids: CIELAB centres (19, 3), D65 and 10°, and matrices (19, 3, 3).

    A difference d with dᵀPd = 1 is the median tolerance. The matrices are a least-squares fit to
    the tolerances of Berns, Alman, Reniff, Snyder and Balonon-Rosen (1991), Color Res. Appl. 16(5).
    They agree within 1e-4 with a public transcription of Melgosa, Hita, Poza, Alman and Berns
    (1997), Color Res. Appl. 22(3).
    """
    table = _columns("rit_dupont_ellipsoids.csv", range(2, 11))
    X, P = table[:, :3].copy(), np.take(table, [[3, 4, 5], [4, 6, 7], [5, 7, 8]], axis=1)
    return Ellipsoids(X, P) if as_ellipsoids else (X, P)


@overload
def load_macadam(*, as_ellipsoids: Literal[False] = False) -> tuple[Floats, Floats]: ...
@overload
def load_macadam(*, as_ellipsoids: Literal[True]) -> Ellipsoids: ...
def load_macadam(*, as_ellipsoids: bool = False) -> tuple[Floats, Floats] | Ellipsoids:
    """MacAdam's 25 ellipses: CIE 1931 xy centres (25, 2) and matrices (25, 2, 2).

    A difference d with dᵀPd = 1 lies on the observed ellipse. The data are those of MacAdam (1942),
    JOSA 32, as tabulated in the colour-science package.
    """
    table = _columns("macadam_ellipses.csv", range(5))
    cosine, sine = np.cos(np.radians(table[:, 4])), np.sin(np.radians(table[:, 4]))
    major = np.stack([cosine, sine], axis=1) * (1e3 / table[:, 2:3])
    minor = np.stack([-sine, cosine], axis=1) * (1e3 / table[:, 3:4])
    P = major[:, :, None] * major[:, None, :] + minor[:, :, None] * minor[:, None, :]
    X = table[:, :2].copy()
    return Ellipsoids(X, P, coordinates="xy") if as_ellipsoids else (X, P)
