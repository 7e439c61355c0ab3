"""Many samples: growth at constant density, Dask, and Ctrl-C."""

import signal
import threading
import time
from contextlib import suppress

import dask.array as da
import numpy as np

import spdkernel as sk
from tests.reference import regression as reference
from tests.reference.inputs import random_spd

from .harness import Case, Figure, Rival, seconds_each, timed
from .memory import extra_megabytes


def unit_density(n):
    """Noisy samples of a smooth field, one to each unit of volume."""
    rng = np.random.default_rng(n)
    X = rng.uniform(0, n ** (1 / 3), (n, 3))
    waves = np.sin(X @ rng.normal(0, 0.15, (3, 6)) + np.arange(6))
    return X, sk.expm(sk.unpack(0.5 * waves + rng.normal(0, 0.1, (n, 6)), order="upper"))


def growth(kernel, use):
    calls = []
    for n in (20_000, 200_000):
        X, P = unit_density(n)
        model = sk.SPDRegressor(kernel=kernel, bandwidth=0.5).fit(X, P)
        calls.append(lambda model=model, Q=X + 0.3: use(model, Q))
    small, large = seconds_each(calls, [timed(call)[1] for call in calls])
    return f"{large / small:.1f}× the time ({small:.3g} s to {large:.3g} s)"


def memory_growth():
    call = "sk.SPDRegressor('geometric', 'matrix', 0.5).fit(X, P).loo_loss()"
    setup = "from benchmarks.bench_scale import unit_density; X, P = unit_density({})"
    return " to ".join(
        f"{extra_megabytes(setup.format(n), call):.0f} MB" for n in (20_000, 200_000)
    )


def whole_fit(n):
    X, P = unit_density(n)
    return f"{timed(lambda: sk.SPDRegressor().fit(X, P))[1]:.3g} s"


def slowest_stop():
    rng = np.random.default_rng(4)
    X, P = unit_density(500_000)
    wide = sk.SPDRegressor(kernel="matrix", bandwidth=1e3).fit(X, P)
    large, delays = random_spd(rng, 2, 1000), []
    for call in (
        lambda: sk.SPDRegressor().fit(X, P),
        lambda: wide.predict(X),
        wide.loo_loss,
        lambda: sk.smooth_image(P, 1e5),
        lambda: sk.mean(P, np.broadcast_to(1.0, (10**5, len(P)))),
        lambda: sk.logm(np.broadcast_to(large, (20, *large.shape))),
        lambda: sk.mmd2(X, X + 1),
    ):
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        start = time.perf_counter()
        with suppress(KeyboardInterrupt):
            call()
        delays.append(time.perf_counter() - start - 0.3)
    return f"{max(delays):.2f} s"


def through_dask():
    X, P = sk.datasets.load_rit_dupont()
    options = {"kernel": "matrix", "bandwidth": 300.0}
    ours, numpy = sk.SPDRegressor(**options).fit(X, P), reference.Regressor(X, P, **options)
    Q = da.from_array(np.random.default_rng(5).uniform(-80, 80, (1_000_000, 3)), (125_000, 3))
    theirs = Q.map_blocks(numpy.predict, new_axis=2, chunks=(125_000, 3, 3), dtype=float)
    return Case(
        "`predict`, 19 samples, a Dask array of 1M colours",
        lambda: ours.predict(Q).compute(),
        [Rival("NumPy in Dask", theirs.compute)],
    )


def cases():
    for kernel in ("isotropic", "matrix"):
        for name, use in [
            ("loo_loss", lambda m, _: m.loo_loss()),
            ("predict", lambda m, Q: m.predict(Q)),
        ]:
            yield Figure(
                f"`{name}`, 20,000 to 200,000 samples at unit density, h = 0.5, {kernel}",
                lambda kernel=kernel, use=use: growth(kernel, use),
                "≤ 20×",
            )
    yield Figure(
        "Memory of `fit` and `loo_loss`, 20,000 to 200,000 samples", memory_growth, "linear"
    )
    yield through_dask()
    yield Figure(
        "From Ctrl-C to the end of the slowest of seven long calls", slowest_stop, "≤ 0.5 s"
    )
    for n in (10_000, 100_000):
        yield Figure(f"Default `fit`, {n:,} samples, d = p = 3", lambda n=n: whole_fit(n))
