"""Two classic tables of colour-discrimination data, as centres and precision matrices."""

from importlib.resources import files

import numpy as np

from .._support.arrays import Floats

__all__ = ["load_macadam", "load_rit_dupont"]


def _columns(file: str, columns: range) -> Floats:
    lines = (files(__name__) / file).read_text("utf-8").splitlines()
    return np.loadtxt(lines, delimiter=",", skiprows=1, usecols=columns)


def load_rit_dupont() -> tuple[Floats, Floats]:
    """The 19 RIT-DuPont ellipsoids: CIELAB centres (19, 3), D65 and 10°, and matrices (19, 3, 3).

    A difference d with dᵀPd = 1 is the median tolerance. The matrices are a least-squares fit to
    the tolerances of Berns, Alman, Reniff, Snyder and Balonon-Rosen (1991), Color Res. Appl. 16(5).
    They agree within 1e-4 with a public transcription of Melgosa, Hita, Poza, Alman and Berns
    (1997), Color Res. Appl. 22(3).
    """
    table = _columns("rit_dupont_ellipsoids.csv", range(2, 11))
    return table[:, :3].copy(), np.take(table, [[3, 4, 5], [4, 6, 7], [5, 7, 8]], axis=1)


def load_macadam() -> tuple[Floats, Floats]:
    """MacAdam's 25 ellipses: CIE 1931 xy centres (25, 2) and matrices (25, 2, 2).

    A difference d with dᵀPd = 1 lies on the observed ellipse. The data are those of MacAdam (1942),
    JOSA 32, as tabulated in the colour-science package.
    """
    table = _columns("macadam_ellipses.csv", range(5))
    cosine, sine = np.cos(np.radians(table[:, 4])), np.sin(np.radians(table[:, 4]))
    major = np.stack([cosine, sine], axis=1) * (1e3 / table[:, 2:3])
    minor = np.stack([-sine, cosine], axis=1) * (1e3 / table[:, 3:4])
    P = major[:, :, None] * major[:, None, :] + minor[:, :, None] * minor[:, None, :]
    return table[:, :2].copy(), P
