"""Observers' data that the project does not carry, and the ways to hold parts of them out."""

import functools
from dataclasses import dataclass
from pathlib import Path

import colour
import numpy as np
import pandas as pd
import pytest
import scipy.linalg  # noqa: F401  (Loads SciPy's BLAS, so that its threads can be limited.)
from threadpoolctl import threadpool_limits
from vsl_ial.datasets import distance

from spdkernel import color

DIRECTORY = Path(__file__).resolve().parents[3] / "shared" / "data"
SETS = {"BFD-P": 1, "Leeds": 9, "RIT-DuPont": 9, "Witt": 7}  # With their customary weights.


def outside_table(name):
    """Skips the test where the file is absent."""
    if not (DIRECTORY / name).exists():
        pytest.skip(f"{name} is not here")
    return pd.read_csv(DIRECTORY / name)


@pytest.fixture(scope="module")
def one_blas_thread():
    """BLAS threads wait by spinning, which makes fits many times slower on a busy machine."""
    with threadpool_limits(1):
        yield


@dataclass(frozen=True)
class Combvd:
    lab1: np.ndarray
    lab2: np.ndarray
    visual: np.ndarray
    weights: np.ndarray
    sets: np.ndarray

    def folds(self, offset=(0, 0, 0), cell=10, multipliers=(1, 2, 3)):
        """Five folds of whole cells of colour space, by each pair's midpoint."""
        cells = np.floor(((self.lab1 + self.lab2) / 2 + offset) / cell).astype(int)
        return cells @ multipliers % 5

    def held_out(self, folds, make_model=color.DifferenceModel):
        """Each pair's prediction by a model that saw nothing of the pair's fold."""
        predicted = np.empty(len(folds))
        for fold in np.unique(folds):
            out, kept = folds == fold, folds != fold
            model = make_model().fit(
                self.lab1[kept], self.lab2[kept], self.visual[kept], self.weights[kept]
            )
            predicted[out] = model.predict(self.lab1[out], self.lab2[out])
        return predicted

    def stresses(self, predicted):
        """STRESS on each set, and then weighted on all."""
        parts = [*(self.sets == name for name in SETS), slice(None)]
        return np.array(
            [color.stress(predicted[k], self.visual[k], self.weights[k]) for k in parts]
        )


def experiments():
    """Each experiment of the vsl-ial package: its set's name, its record, and its pairs of rows."""
    loaded = (
        distance.load_bfd_p(["d65", "c", "m"]),
        distance.load_leeds(),
        distance.load_rit_dupont(),
        distance.load_witt(),
    )
    for name, records in zip(SETS, loaded, strict=True):
        for record in records:
            kept = np.ones(len(record.dv), bool)
            if name == "Witt":
                kept[[285, 286]] = False  # Corrupt in the public copies: a* is near -103.
            yield name, record, np.array(record.pairs)[kept], record.dv[kept]


@functools.cache
def load_combvd():
    """The 3,811 pairs in CIELAB, each under its own experiment's white."""
    parts = []
    for name, record, pairs, visual in experiments():
        lab = colour.XYZ_to_Lab(record.xyz, colour.XYZ_to_xy(record.illuminant))
        labels = np.full(len(visual), name)
        parts.append((*lab[pairs.T], visual, np.full(len(visual), float(SETS[name])), labels))
    return Combvd(*map(np.concatenate, zip(*parts, strict=True)))
