"""Times a call beside its rivals in one run, and compares their results."""

import functools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from spdkernel import _core

ROUNDS = 3
BUDGET = 1.5  # Seconds for one contender, after which it gets no further rounds.


@dataclass
class Rival:
    """Another way to do a case's work.

    A slow rival may do only the first `share` of the items; its time is then scaled up. The result
    must be a NumPy array or a number, fully computed, unless `compared` is false.
    """

    name: str
    run: Callable[[], Any]
    target: float | None = None
    share: float = 1.0
    compared: bool = True


@dataclass
class Case:
    """`tolerance` bounds the largest difference, relative to the largest number in the result."""

    name: str
    run: Callable[[], Any]
    rivals: Sequence[Rival]
    tolerance: float = 1e-9


@dataclass
class Figure:
    """A measurement that is not a race, such as memory or growth. `measure` returns its text."""

    name: str
    measure: Callable[[], str]
    target: str = ""


@contextmanager
def instruction_set(name: str) -> Iterator[None]:
    before = _core.instruction_set
    _core.use(name)
    try:
        yield
    finally:
        _core.use(before)


def seconds_each(calls: Sequence[Callable[[], Any]], first: Sequence[float]) -> list[float]:
    """The best time of each call. They take turns, so that a noisy moment harms them alike."""
    best, spent = list(first), [0.0] * len(calls)
    for _ in range(ROUNDS):
        for k, call in enumerate(calls):
            if spent[k] > BUDGET:
                continue
            time.sleep(0.12)  # BLAS and OpenMP threads spin for a while after their work.
            for _ in range(max(1 if best[k] > 0.2 else 3, min(2000, int(0.05 / best[k])))):
                elapsed = timed(call)[1]
                best[k], spent[k] = min(best[k], elapsed), spent[k] + elapsed
    return best


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def fastest(calls: Sequence[Callable[[], Any]]) -> Callable[[], Any]:
    """A rival that tries each of its variants twice at its first call, and then keeps the best."""
    best = functools.cache(lambda: min(calls, key=lambda f: min(timed(f)[1], timed(f)[1])))
    return lambda: best()()


def difference(ours: Any, theirs: Any, share: float) -> float:
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    if share < 1:
        ours = ours[: len(theirs)]
    return float(np.abs(ours - theirs).max() / np.abs(theirs).max())


def race(case: Case) -> tuple[float, list[float]]:
    """Our time, and how many times as long each rival takes."""
    ours, elapsed = timed(case.run)
    first = [elapsed]
    for rival in case.rivals:
        theirs, elapsed = timed(rival.run)
        first.append(elapsed)
        if (
            rival.compared
            and not (error := difference(ours, theirs, rival.share)) <= case.tolerance
        ):
            raise AssertionError(f"{case.name}: differs from {rival.name} by {error:.1e}")
        del theirs
    del ours
    own, *others = seconds_each([case.run, *(rival.run for rival in case.rivals)], first)
    return own, [
        other / rival.share / own for other, rival in zip(others, case.rivals, strict=True)
    ]
