"""Figures, on Matplotlib. Each function draws on `ax`, or on a new figure, and returns the axes."""

from .._support.storage import publish as _publish
from ._ellipses import ellipses, ellipsoids, verdicts
from ._fields import field_map, loo_curve

__all__ = ["ellipses", "ellipsoids", "field_map", "loo_curve", "verdicts"]


_publish(__name__)
