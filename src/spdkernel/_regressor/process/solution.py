"""What the exact solver and the solver on centres both return."""

from __future__ import annotations

from typing import NamedTuple

from ..._support.arrays import Floats
from .posterior import Posterior


class Solution(NamedTuple):
    """All but `posterior` and `left_out_variances` are linear in the columns that were fitted."""

    posterior: Posterior
    coefficients: Floats  # One row for each centre.
    mean: Floats
    duals: Floats  # K⁻¹ (columns − mean), one row for each sample; K includes the errors.
    left_out: Floats  # The prediction at each sample without its group,
    left_out_variances: Floats  # and the field's variance there.
