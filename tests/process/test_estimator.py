"""The process as an estimator: its outputs, its neighbours, storage and bad input."""

import pickle
import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score

import spdkernel as sk
from spdkernel import color, kernels
from tests.reference.inputs import matrix_error
from tests.reference.process import Waves

X, P = sk.datasets.load_rit_dupont()
LABS = np.arange(19) % 3


@pytest.fixture
def model():
    return sk.SPDGaussianProcess(baseline=color.ciede2000_metric).fit(X, P, sources=LABS)


def test_grids_types_and_dask(model):
    axes = np.linspace([10, -40, -40], [90, 40, 40], 5).T
    points = np.stack(np.meshgrid(*axes, indexing="ij"), -1)
    expected = model.predict(points)
    assert matrix_error(model.predict_grid(*axes), expected) < 1e-12
    assert matrix_error(model.predict(da.from_array(points, 3)).compute(), expected) < 1e-12
    out = np.empty((5, 5, 5, 6), np.float32)
    assert model.predict_grid(*axes, out=out, order="lower") is out
    assert matrix_error(sk.unpack(out, "lower"), expected) < 1e-5


def test_large_coefficients_cancel_alike_in_every_call(rng):
    field, axes = Waves(rng, 2, 3), [np.linspace(0, 1, 5), np.linspace(0, 1, 300)]
    model = sk.SPDGaussianProcess().fit(*field.table(200, 0))
    points = np.stack(np.meshgrid(*axes, indexing="ij"), -1)
    expected = model.predict(points)
    assert matrix_error(expected, field(points)) < 0.01
    assert matrix_error(model.predict_grid(*axes), expected) < 1e-9
    assert matrix_error(model.predict(points, dtype=np.float32), expected) < 1e-6
    assert matrix_error(model.predict_grid(*axes, dtype=np.float32), expected) < 1e-6


def test_the_same_bits_on_any_threads(rng):
    table, Q = Waves(rng, 2, 2).table(200, 0.1), rng.uniform(0, 1, (3000, 2))
    one, three = (sk.SPDGaussianProcess(n_jobs=n_jobs).fit(*table) for n_jobs in (1, 3))
    assert np.array_equal(one.predict(Q), three.predict(Q))
    assert np.array_equal(one.radius(Q), three.radius(Q))


def test_progress(model, capsys):
    model.set_params(progress=True).fit(X, P)
    assert "fit: 100%" in capsys.readouterr().err


def test_scikit_learn():
    search = GridSearchCV(sk.SPDGaussianProcess(), {"baseline": [None, color.ciede2000_metric]})
    assert search.fit(X, y=P).best_params_["baseline"] is not None
    with sklearn.config_context(enable_metadata_routing=True):
        model = sk.SPDGaussianProcess(n_jobs=None).set_fit_request(groups=True, sources=True)
        groups = np.arange(19) // 2
        options = {"cv": GroupKFold(3), "params": {"groups": groups, "sources": LABS}}
        scores = cross_val_score(model, X, P, **options)
    train, test = next(GroupKFold(3).split(X, P, groups))
    model.fit(X[train], P[train], groups=groups[train], sources=LABS[train])
    assert scores[0] == model.score(X[test], P[test])


def test_a_stored_model_needs_numpy_alone(model):
    script = """
import pickle, sys
sys.modules["scipy"] = None
model, Q = pickle.load(sys.stdin.buffer)
results = model.predict(Q), model.radius(Q), model.sample(Q, 2, 0), model.suggest(Q, 3)
pickle.dump((*results, model.loo_predict(), model.source_scales_), sys.stdout.buffer)
"""
    stored, Q = pickle.dumps((model, X + 3)), X + 3
    assert b"_regressor" not in stored
    done = subprocess.run([sys.executable, "-c", script], input=stored, stdout=-1, check=True)
    expected = model.predict(Q), model.radius(Q), model.sample(Q, 2, 0), model.suggest(Q, 3)
    expected += model.loo_predict(), model.source_scales_
    np.testing.assert_equal(pickle.loads(done.stdout), expected)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("whitening", np.zeros_like),
        ("root", lambda root: root[:, 1:]),
        ("scores", np.negative),
        ("scores", lambda scores: scores[:0]),
        ("left_out", lambda matrices: matrices[1:]),
        ("amplitude", lambda _: np.nan),
        ("field", lambda field: {**field, "centers": field["centers"][1:]}),
    ],
)
def test_damaged_state(model, name, damage):
    state = model.__getstate__()
    state["_fit"][name] = damage(state["_fit"][name])
    with pytest.raises(ValueError, match="damaged"):
        sk.SPDGaussianProcess().__setstate__(state)


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({"kernel": "isotropic"}, {}, 'kernel must be "auto"'),
        ({"kernel": kernels.Matern(nu=3.5)}, {}, "nu of 0.5, 1.5 or 2.5"),
        ({"kernel": kernels.Gaussian(5)}, {}, "give its width as length_scales"),
        ({"length_scales": [1, 2]}, {}, "length_scales must be one number or 3"),
        ({"length_scales": [1, 0, 2]}, {}, r"length_scales\[1\] is 0"),
        ({"length_scales": [1, np.nan, 2]}, {}, r"length_scales\[1\]"),
        ({"noise": -1}, {}, "noise is -1"),
        ({}, {"X": X[:1], "P": P[:1]}, "at least two different samples"),
        ({}, {"X": X[[0, 0]], "P": P[[0, 0]]}, "at least two different samples"),
        ({}, {"groups": np.zeros(19)}, "at least two groups"),
        ({}, {"sources": LABS[1:]}, r"sources must have shape \(19,\)"),
        (
            {"baseline": None},
            {"X": np.arange(9000), "P": np.ones((9000, 1, 1)), "sources": np.arange(9000) // 3},
            "sources has 3,000 labels; 9,000 samples may have at most 2,222",
        ),
        ({}, {"sources": np.arange(19)}, "some must share a source"),
        ({}, {"sources": LABS, "sample_weight": LABS}, "sources has 0, but no sample"),
        ({}, {"P": P * (np.arange(19) != 7)[:, None, None]}, r"P\[7\] is not positive definite"),
    ],
)
def test_a_refused_fit_leaves_the_earlier_one(model, options, data, message):
    before = model.predict(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(**{"X": X, "P": P, **data})
    assert np.array_equal(model.predict(X), before)


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("radius", (X, 90), "level must be between 0 and 1"),
        ("radius", ([[0, 0, 0], [0, np.nan, 0]],), r"Q\[1, 1\]"),
        ("sample", (X, 0), "n_draws must be an integer"),
        ("sample", (X[:, :2], 1), r"Q must have shape \(..., 3\)"),
        ("suggest", (X, 20), "n must be an integer from 1 to 19"),
        ("suggest", (X[0],), "candidates must be a list of points"),
    ],
)
def test_bad_questions(model, method, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(*arguments)
