"""Threads, processes and Ctrl-C."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor

import spdkernel as sk
from spdkernel._support import jobs as _jobs
from tests.reference.inputs import random_spd

X, P = sk.datasets.load_rit_dupont()
Q = np.random.default_rng(0).uniform(-60, 60, (30_000, 3))
MODEL = sk.SPDRegressor(0.5, "matrix").fit(X, P)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("degree", [0, 1])
def test_the_same_bits_on_any_threads(rng, degree):
    points = rng.uniform(size=(2100, 2))
    matrices = random_spd(rng, 2100, 2, 1.2) * np.exp(np.sin(20 * points[:, :1, None]))

    def everything(n_jobs):
        model = sk.SPDRegressor(kernel="matrix", degree=degree, n_jobs=n_jobs).fit(points, matrices)
        grid = MODEL.set_params(n_jobs=n_jobs).predict_grid(
            *[np.arange(64.0)[:k] for k in (9, 64, 64)]
        )
        return (
            model.bandwidth_,
            model.loo_loss(),
            model.predict(Q[:5000, :2] / 60),
            model.loo_predict(),
            grid,
        )

    for one, several in zip(everything(1), everything(3), strict=True):
        assert np.array_equal(one, several)


def test_python_threads_share_a_model():
    expected = MODEL.predict(Q)
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(result, expected) for result in pool.map(MODEL.predict, [Q] * 12))


def predict(queries):
    return MODEL.set_params(n_jobs=2).predict(queries)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_predicts_with_threads():
    expected = predict(Q)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(predict, [Q]).get(60), expected)


def test_joblib_workers_keep_to_their_share(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)  # joblib would pass it on, not set it.
    try:
        calls = [delayed(_jobs.usable_cpus)(), delayed(MODEL.predict)(Q)]
        threads, result = Parallel(n_jobs=4)(calls)
    finally:
        get_reusable_executor().shutdown()
    assert threads <= max(1, os.cpu_count() // 4)
    assert np.array_equal(result, MODEL.predict(Q))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_affinity_limits_the_threads():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert _jobs.Jobs(-1).threads() == 1
    finally:
        os.sched_setaffinity(0, allowed)


LONG_CALLS = {
    "fit": lambda model, points, matrices: model.set_params(bandwidth="auto").fit(points, matrices),
    "predict": lambda model, points, _: model.predict(np.tile(points, (9, 1))),
    "predict_grid": lambda model, *_: model.predict_grid(*[np.linspace(0, 1, 2000)] * 2),
    "loo_loss": lambda model, *_: model.loo_loss(np.ones(100)),
    "support": lambda model, points, _: model.support(np.tile(points, (9, 1))),
    "mean": lambda _, __, matrices: sk.mean(matrices, np.broadcast_to(1.0, (10**6, len(matrices)))),
    "smooth_image": lambda _, __, matrices: sk.smooth_image(np.tile(matrices, (9, 1, 1)), 1e6),
}


@pytest.mark.parametrize("call", LONG_CALLS)
def test_ctrl_c_stops_a_call_of_minutes(rng, call):
    """The signal comes from a Python thread, which can run only if the GIL is released."""
    points, matrices = rng.uniform(size=(200_000, 2)), rng.lognormal(size=(200_000, 1, 1))
    model = sk.SPDRegressor(kernel="isotropic", bandwidth=1.0).fit(points, matrices)
    before = model.predict(points[0])
    timer = threading.Timer(0.15, signal.raise_signal, [signal.SIGINT])
    timer.start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        LONG_CALLS[call](model, points, matrices)
    assert time.monotonic() - start < 20, "the call ran to its end"
    timer.join()
    assert np.array_equal(model.predict(points[0]), before)


def test_a_users_exception_reaches_the_caller():
    armed = []

    def fragile(function):
        return lambda values: 1 / 0 if armed else function(values)

    for options in (
        {"phi": sk.Generator(np.log, fragile(np.exp))},
        {"baseline": fragile(lambda points: np.eye(3))},
    ):
        armed.clear()
        model = sk.SPDRegressor(**options).fit(X, P)
        armed.append(True)
        with pytest.raises(ZeroDivisionError):
            model.predict(Q)
        with pytest.raises(ZeroDivisionError):
            model.fit(X, P)


AT_EXIT = """
import threading, time
import numpy as np
import spdkernel as sk

P = np.broadcast_to(np.eye(4) + 1, (10**9, 4, 4))
points = np.arange(900.0)[:, None]

def forever(call):
    while True:
        call()

for call in (
    lambda: sk.logm(P[:100]),  # It is about to take the GIL back.
    lambda: sk.is_spd(P[: 10**8], n_jobs=2),  # It listens for Ctrl-C.
    lambda: sk.funm(P[:9], lambda values: time.sleep(0.001) or values),  # It is in a callback.
    lambda: sk.mmd2(points, points, lambda a, b: time.sleep(0.001) or a @ b.T),
):
    threading.Thread(target=forever, args=[call], daemon=True).start()

class Lingering:
    def __del__(self, now=time.monotonic):  # So late, sleeping fails on Windows.
        end = now() + 0.2
        while now() < end:
            pass

time.sleep(0.2)
np.lingering = Lingering()  # Keeps the exit going until every thread has asked for the GIL.
"""


def test_daemon_threads_in_the_core_do_not_spoil_the_exit():
    done = subprocess.run([sys.executable, "-c", AT_EXIT], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
