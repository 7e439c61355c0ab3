"""The function φ that defines a generalized mean, φ⁻¹(Σ πᵢ φ(Pᵢ))."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, as_number, in_place
from .._support.storage import State, Stored

NAMED_POWERS = {"arithmetic": 1.0, "geometric": 0.0, "harmonic": -1.0}


@dataclass(frozen=True)
class Generator(Stored):
    """A strictly monotone function on the positive numbers, for use as `phi=`.

    `phi`, its `inverse` and its `antiderivative` work element by element on 1-D arrays, and are
    given the eigenvalues of many matrices at once. Only `bregman` needs the antiderivative.
    """

    phi: Callable[[Floats], ArrayLike]
    inverse: Callable[[Floats], ArrayLike]
    antiderivative: Callable[[Floats], ArrayLike] | None = None

    def __post_init__(self) -> None:
        in_place("phi", self.phi)
        in_place("inverse", self.inverse)
        if self.antiderivative is not None:
            in_place("antiderivative", self.antiderivative)

    def _restore(self, state: State) -> None:
        vars(self).update(vars(Generator(**state)))

    def _forward(self, values: Floats) -> None:
        """Applies φ in place, and checks on these very values that `inverse` undoes it."""
        given = values.copy()
        with np.errstate(all="ignore"):
            in_place("phi", self.phi)(values)
        if not np.isfinite(values).all():
            return  # The core names the matrix.
        returned = values.copy()
        self._backward(returned)
        wrong = ~(np.abs(returned - given) <= 1e-6 * given)
        if wrong.any():
            k = np.argmax(wrong)
            raise ValueError(
                f"phi and its inverse turn the eigenvalue {given[k]:.9g} into {returned[k]:.9g}; "
                "phi must be strictly monotone there, and inverse must undo it"
            )

    def _backward(self, values: Floats) -> None:
        with np.errstate(all="ignore"):  # The callers refuse what is not finite.
            in_place("inverse", self.inverse)(values)


Phi = str | float | Generator
CorePhi = float | tuple[Callable[[Floats], None], Callable[[Floats], None]]


def resolve(phi: Phi) -> float | Generator:
    """The power that `phi` stands for, or the caller's generator."""
    if isinstance(phi, Generator):
        return phi
    if isinstance(phi, str) and phi in NAMED_POWERS:
        return NAMED_POWERS[phi]
    if isinstance(phi, str) or callable(phi) or phi is None:
        raise ValueError(
            f"phi must be one of {list(NAMED_POWERS)}, a power or a Generator; got {phi!r}"
        )
    return as_number("phi", phi)


def for_core(phi: Phi) -> CorePhi:
    generator = resolve(phi)
    if isinstance(generator, Generator):
        return generator._forward, generator._backward
    return generator
