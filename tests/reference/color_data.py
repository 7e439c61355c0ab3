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
    experiments: np.ndarray  # BFD-P is three, under different illuminants.

    def columns(self, rows):
        """The arguments of a fit."""
        return self.lab1[rows], self.lab2[rows], self.visual[rows], self.weights[rows]

    def folds(self, offset=(0, 0, 0), cell=10, multipliers=(1, 2, 3)):
        """Five folds of whole cells of colour space, by each pair's midpoint."""
        cells = np.floor(((self.lab1 + self.lab2) / 2 + offset) / cell).astype(int)
        return cells @ multipliers % 5

    def held_out(self, folds, make_model=color.DifferenceModel):
        """Each pair's prediction by a model that saw nothing of the pair's fold."""
        predicted = np.empty(len(folds))
        for fold in np.unique(folds):
            out, kept = folds == fold, folds != fold
            model = make_model().fit(*self.columns(kept))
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
    for number, (name, record, pairs, visual) in enumerate(experiments()):
        lab = colour.XYZ_to_Lab(record.xyz, colour.XYZ_to_xy(record.illuminant))
        shared = (np.full(len(visual), each) for each in (float(SETS[name]), name, number))
        parts.append((*lab[pairs.T], visual, *shared))
    return Combvd(*map(np.concatenate, zip(*parts, strict=True)))


def fit_like_delta_e(data, rows=slice(None), length_scale=27):
    """kL = kC = kH are the CIE's reference conditions; each experiment has its own beside them."""
    model = color.DifferenceModel(length_scale**2, factors=(1, 1, 1))
    return model.fit(*data.columns(rows), data.experiments[rows])


def small_panels(data, name, sizes, clustered, draws, rng):
    """Fits panels drawn from one set, and scores each on the rest of that set.

    A clustered panel is the pairs nearest three random ones. Returns, for each size and draw,
    STRESS less CIEDE2000's, and the factor by which the predictions' overall size is out.
    """
    lab1, lab2, visual, _ = data.columns(data.sets == name)
    midpoints, formula = (lab1 + lab2) / 2, colour.delta_E(lab1, lab2)
    excess, ratios = np.empty((2, len(sizes), draws))
    for k, draw in np.ndindex(excess.shape):
        order = rng.permutation(len(visual))
        if clustered:
            order = np.linalg.norm(midpoints - midpoints[order[:3], None], axis=-1).min(0).argsort()
        seen, rest = np.split(order, [sizes[k]])
        model = color.DifferenceModel().fit(lab1[seen], lab2[seen], visual[seen])
        predicted, truth = model.predict(lab1[rest], lab2[rest]), visual[rest]
        excess[k, draw] = color.stress(predicted, truth) - color.stress(formula[rest], truth)
        ratios[k, draw] = np.exp(abs(np.log(predicted.sum() / truth.sum())))
    return excess, ratios
