"""The regressor as an object: pickling, scikit-learn and progress bars."""

import copy
import multiprocessing
import pickle
import pickletools
import pydoc
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone, is_regressor
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import spdkernel as sk
from spdkernel import color
from spdkernel._support import jobs as _jobs
from tests.reference import regression as reference
from tests.reference.inputs import matrix_error

X, P = sk.datasets.load_rit_dupont()
WEIGHTS, GROUPS = np.arange(19.0), np.arange(19) // 2

# tests/data/format_1.pickle holds these models, fitted with WEIGHTS and GROUPS. It is never remade.
STORED = [
    {"phi": 0.5, "kernel": "matrix", "bandwidth": 300.0},
    {"phi": sk.Generator(np.log1p, np.expm1), "kernel": np.diag([1.0, 2, 3]), "bandwidth": 200.0},
    {"kernel": "inverse", "bandwidth": 900.0, "degree": 1, "baseline": color.ciede2000_metric},
]


def test_models_of_format_1_still_open():
    models = pickle.loads((Path(__file__).parents[1] / "data" / "format_1.pickle").read_bytes())
    for model, options in zip(models, STORED, strict=True):
        expected = reference.Regressor(X, P, **options, sample_weight=WEIGHTS, groups=GROUPS)
        inner = X.mean(axis=0) + 0.2 * (X - X.mean(axis=0))  # Where a slope has full support.
        assert matrix_error(model.predict(inner), expected.predict(inner)) < 1e-10
        refitted = sk.SPDRegressor(**options).fit(X, P, WEIGHTS, GROUPS)
        left_out = (refitted if model.degree else expected).loo_predict()
        assert matrix_error(model.loo_predict(), left_out) < 1e-10
        assert repr(model) == repr(sk.SPDRegressor(**options))


def test_a_pickle_gives_the_same_bits_in_a_spawned_process():
    model = sk.SPDRegressor(0.5).fit(X, P)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert np.array_equal(pool.apply(model.predict, [X + 1]), model.predict(X + 1))


def test_the_state_is_plain_and_whole(tmp_path):
    model = sk.SPDRegressor().fit([0, 1, 2, 3], P[[0, 1, 0, 1]]).set_params(phi="harmonic")
    words = {
        word for _, word, _ in pickletools.genops(pickle.dumps(model)) if isinstance(word, str)
    }
    assert {word for word in words if "spdkernel" in word} == {"spdkernel"}
    joblib.dump(model, tmp_path / "model")
    for twin in (joblib.load(tmp_path / "model", mmap_mode="r"), copy.deepcopy(model)):
        assert (twin.phi, twin.phi_, twin.limit_) == ("harmonic", "geometric", "constant")
        assert np.array_equal(twin.predict([1]), model.predict([1]))
    assert not hasattr(pickle.loads(pickle.dumps(sk.SPDRegressor())), "bandwidth_")


def test_arrays_that_arrive_at_odd_addresses():
    def through_a_message(value):
        buffers = []
        data = pickle.dumps(value, 5, buffer_callback=buffers.append)
        return pickle.loads(data, buffers=[memoryview(b"." + b.raw())[1:] for b in buffers])

    axes = list(np.linspace([0, -9, -9], 60, 5).T.copy())
    calls = [
        (sk.SPDRegressor().fit(X, P, WEIGHTS, GROUPS).predict_grid, axes),
        (sk.SPDRegressor().fit(X, P).loo_loss, [WEIGHTS + 1]),
        (sk.KernelMean(X), [X]),
        (sk.mmd2, [X, X + 1]),
        (color.stress, [WEIGHTS + 1, WEIGHTS**2, WEIGHTS]),
        (color.DifferenceModel.pretrained().predict, [X, X + 1]),
        (color.Ellipsoids(X, P).distance, [X + 1]),
    ]
    assert not through_a_message(WEIGHTS).flags.aligned
    for call, arguments in calls:
        moved = through_a_message(call)(*through_a_message(arguments))
        assert np.array_equal(moved, call(*arguments))


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match="format 3; upgrade"):
        sk.SPDRegressor().__setstate__({**sk.SPDRegressor().__getstate__(), "format": 3})


def test_parameters():
    model = sk.SPDRegressor("harmonic", np.eye(3), 2.0).fit(X, P)
    assert is_regressor(model)
    assert repr(clone(model)) == repr(model)
    with pytest.raises(ValueError, match="not fitted"):
        clone(model).predict(X)
    with pytest.raises(ValueError, match="'width' is not one of"):
        model.set_params(width=1)


def test_scikit_learns_tools():
    model = sk.SPDRegressor("harmonic", "matrix", 305.555)
    assert -cross_val_score(model, X, P, cv=LeaveOneOut()).sum() == pytest.approx(29.3574, abs=1e-4)
    search = GridSearchCV(model, {"bandwidth": [3, 300, 30_000]}, cv=LeaveOneOut()).fit(X, P)
    assert search.best_estimator_.bandwidth_ == 300

    pipeline = make_pipeline(StandardScaler(), sk.SPDRegressor(kernel="isotropic", bandwidth=0.5))
    direct = sk.SPDRegressor(kernel=np.diag(X.var(0)), bandwidth=0.5).fit(X, P, WEIGHTS)
    pipeline.fit(X, P, spdregressor__sample_weight=WEIGHTS)
    assert matrix_error(pipeline.predict(X), direct.predict(X)) < 1e-13
    assert pipeline.score(X, P) == pytest.approx(direct.score(X, P))


def test_numpy_is_the_only_import():
    program = """
import sys, spdkernel as sk
X, P = sk.datasets.load_rit_dupont()
sk.SPDRegressor().fit(X, P).predict(X)
print(*{"dask", "matplotlib", "scipy", "sklearn", "tqdm"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b""


def test_a_progress_bar_only_on_request(capsys):
    model = sk.SPDRegressor().fit(X, P)
    assert capsys.readouterr().err == ""
    model.set_params(progress=True).fit(X, P).predict(X)
    shown = capsys.readouterr().err
    assert "fit: 100%" in shown
    assert "predict: 100%" in shown


def test_progress_is_reported_during_a_long_call(rng, monkeypatch):
    class Enough(Exception):
        pass

    def report(_, done):
        heard.append(done)
        if done > 0 and len(heard) > 2:
            raise Enough

    model = sk.SPDRegressor(kernel="isotropic", bandwidth=1.0)
    model.fit(rng.uniform(size=200_000), np.ones((200_000, 1, 1)))
    heard = []
    monkeypatch.setattr(_jobs.Jobs, "report", report)
    with pytest.raises(Enough):
        model.loo_loss(np.ones(50))
    assert heard == sorted(heard)
    assert 0 < heard[-1] < 1


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [
        ("samples", "weights", np.zeros(19)),
        ("samples", "weights", np.ones(5)),
        ("samples", "groups", np.arange(3.0)),
        ("samples", "X", X[:7]),
        ("samples", "X", X[:, :2]),
        ("samples", "residuals", P[:7]),
        ("samples", "P", -P),
        (None, "bandwidth", 0.0),
        (None, "scales", [1.0]),
        (None, "kernel", "round"),
        (None, "degree", 7),
        (None, "samples", {}),
    ],
)
def test_damaged_state_is_refused(part, name, value):
    state = sk.SPDRegressor().fit(X, P, WEIGHTS, GROUPS).__getstate__()
    (state["_fit"][part] if part else state["_fit"])[name] = value
    with pytest.raises(ValueError, match="this stored SPDRegressor is damaged"):
        sk.SPDRegressor().__setstate__(state)


def test_scikit_learn_routes_metadata():
    frame, model = pd.DataFrame(X, columns=list("Lab")), sk.SPDRegressor(n_jobs=None)
    assert model.fit(frame, y=P).feature_names_in_.tolist() == list("Lab")
    assert not hasattr(model.fit(X, P), "feature_names_in_")
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), model.set_fit_request(groups=True))
        assert np.isfinite(cross_val_score(pipeline, X, P, cv=3, error_score="raise")).all()
        routed = clone(pipeline).fit(X, P, groups=GROUPS)[-1]
    assert routed.loo_loss() == pytest.approx(model.fit(X, P, groups=GROUPS).loo_loss())


def test_ellipsoids_bring_their_matrices_and_columns():
    ellipsoids = color.Ellipsoids(X, 4 * P, radius=2)
    model = sk.SPDRegressor().fit(ellipsoids)
    assert model.score(ellipsoids) == pytest.approx(sk.SPDRegressor().fit(X, P).score(X, P))
    with pytest.raises(ValueError, match="must be in the order"):
        model.predict(pd.DataFrame(X, columns=list("abL")))


def test_help_is_short():
    assert max(map(len, pydoc.render_doc(sk.SPDRegressor).splitlines())) < 400
