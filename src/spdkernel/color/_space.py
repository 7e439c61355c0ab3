"""What the coordinates of an `Ellipsoids` mean, and the checks of points that follow from it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, Reals, column_names, require_columns
from ._checks import Names, as_lab, as_points, names_another_space

CIELAB = "L*", "a*", "b*"
UNNAMED = "x1", "x2", "x3"

# Centres all this near zero, with most tolerances this small, are on a scale of 0 to 1.
_UNIT_RANGE, _UNIT_TOLERANCE = 1.1, 0.15


class Space(NamedTuple):
    coordinates: Names
    is_cielab: bool  # CIELAB, or its a*b* plane with the axes turned in any way.
    columns: Names | None = None  # Of the table that the centres came in.

    @property
    def is_plain_cielab(self) -> bool:
        return self.coordinates == CIELAB[-len(self.coordinates) :]

    @property
    def headings(self) -> Names:
        """The coordinates as a table would usually name them."""
        return tuple(name.removesuffix("*") for name in self.coordinates)

    def points(self, name: str, value: ArrayLike) -> Reals:
        if self.is_plain_cielab:
            return as_lab(name, value, self.columns, size=len(self.coordinates))
        for known in self.columns, self.coordinates, self.headings:
            require_columns(name, column_names(value), known)
        return as_points(name, value, len(self.coordinates))

    def require_cielab(self, action: str, *, plain: bool = False) -> None:
        if not (self.is_plain_cielab if plain else self.is_cielab):
            raise ValueError(
                f"{action} needs CIELAB or its a*b* plane, but the coordinates are "
                f"{self.coordinates}. If they are CIELAB's, say so with coordinates="
                f'"{"Lab"[-len(self.coordinates) :]}"'
            )


def named(coordinates: Sequence[str], size: int, columns: Names | None = None) -> Space:
    """The space that the caller states."""
    names = tuple(coordinates)
    if len(names) != size or not all(isinstance(name, str) for name in names):
        raise ValueError(f'coordinates must be {size} names, as in "xy" or "RGB"; got {names}')
    is_cielab = names in (CIELAB[-size:], tuple("Lab"[-size:]))
    if not is_cielab:
        require_columns("centers", columns, names)
    return Space(CIELAB[-size:] if is_cielab else names, is_cielab, columns)


def by_scale(centers: Reals, matrices: Floats, radius: Floats) -> Space:
    """CIELAB, unless these are too small to be anything but chromaticities, RGB or the like."""
    size = centers.shape[-1]
    if centers.size and abs(centers.flat[0]) <= _UNIT_RANGE >= np.abs(centers).max():
        squares = radius[..., None] ** 2 / matrices.diagonal(0, -2, -1)
        if 2 * np.count_nonzero(squares < _UNIT_TOLERANCE**2) > squares.size:
            return Space(UNNAMED[:size], False)
    return Space(CIELAB[-size:], True)


def space_of(
    given: ArrayLike, coordinates: Sequence[str] | None, centers: Floats, *sets: Floats
) -> Space:
    """The space of `centers`, as the caller has `given` them. `sets` are matrices and radii."""
    columns, size = column_names(given), centers.shape[-1]
    if coordinates is not None:
        space = named(coordinates, size, columns)
    elif columns and names_another_space(columns):
        space = Space(columns, False, columns)
    else:
        space = by_scale(centers, *sets)._replace(columns=columns)
    if space.is_cielab:
        try:
            as_lab("centers", given, measured=coordinates is None, size=size)
        except ValueError as error:
            raise ValueError(f'{error}. Name any other space, as in coordinates="RGB"') from None
    return space
