"""Checks the counts, levels and seeds that the statistical calls take."""

from __future__ import annotations

import numbers

import numpy as np

from .._support.arrays import as_number

RandomState = int | np.random.Generator | np.random.RandomState | np.random.SeedSequence | None


def as_count(name: str, value: int, most: int = 10**9) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not 1 <= value <= most:
        raise ValueError(f"{name} must be an integer from 1 to {most:,}; got {value!r}")
    return int(value)


def as_confidence(value: float) -> float:
    confidence = as_number("confidence", value)
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, such as 0.95; got {value!r}")
    return confidence


def as_seed(random_state: RandomState) -> int:
    """64 random bits. A generator is advanced, as by any other draw."""
    try:
        if isinstance(random_state, np.random.RandomState):  # NumPy before 2.2 cannot convert one.
            return int(random_state.randint(2**64, dtype=np.uint64))
        generator = np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise ValueError(
            "random_state must be None, a non-negative integer or a NumPy generator; "
            f"got {random_state!r}"
        ) from None
    return int(generator.integers(2**64, dtype=np.uint64))
