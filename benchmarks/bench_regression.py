"""Prediction and leave-one-out, beside NumPy, JAX and Numba."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial import KDTree
from statsmodels.nonparametric.kernel_regression import KernelReg

import spdkernel as sk
from spdkernel import color
from spdkernel._support.jobs import usable_cpus
from tests.reference import regression as reference
from tests.reference.designs import mixed_units, noisy
from tests.reference.inputs import random_spd

from . import jax_regression, numba_regression
from .harness import Case, Figure, Rival, instruction_set, seconds_each, timed
from .memory import extra_megabytes
from .report import duration

LOW, HIGH = np.array([0, -100, -100]), np.array([100, 100, 100])


def both(X, P, **options):
    return sk.SPDRegressor(**options).fit(X, P), reference.Regressor(X, P, **options)


def prediction(name, X, P, Q, targets=(None, None), numpy_share=1.0, n_jobs=-1, **options):
    ours, numpy = both(X, P, **options)
    ours.set_params(n_jobs=n_jobs)
    plain = np.array(Q, np.float64)
    part = plain[: int(numpy_share * len(Q))]
    rivals = [Rival("NumPy", lambda: numpy.predict(part), targets[0], numpy_share)]
    phi = options.get("phi", "geometric")
    if phi in reference.POWERS and not options.get("degree") and n_jobs == -1:
        rivals.append(Rival("JAX", jax_regression.predictor(numpy, phi, plain), targets[1]))
        if phi == "geometric" and X.shape[1] == P.shape[1] == 3:
            rivals.append(Rival("Numba", numba_regression.predictor(numpy, plain)))
    return Case(f"`predict`, {name}", lambda: ours.predict(Q), rivals)


def only_write(shape):
    """Fresh memory, filled by every core: the least that any prediction can cost."""
    out = np.empty(shape)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda part: part.fill(1.0), np.array_split(out.ravel(), usable_cpus())))


def grid(size, phi, kernel, target=None):
    ours, numpy = both(*sk.datasets.load_rit_dupont(), phi=phi, kernel=kernel, bandwidth=300.0)
    axes = np.linspace(LOW, HIGH, size).T
    points = np.stack(np.meshgrid(axes[0][:2], *axes[1:], indexing="ij"), -1).reshape(-1, 3)
    return Case(
        f"`predict_grid`, 19 samples, {size}³, {phi}, {kernel}",
        lambda: ours.predict_grid(*axes),
        [
            Rival("NumPy", lambda: numpy.predict(points), target, 2 / size),
            Rival("only writing", lambda: only_write((size**3, 9)), target and 0.5, compared=False),
        ],
    )


def relative_costs(kernel, shape):
    """What the baseline adds, and what float32 and packing save."""
    data, options = sk.datasets.load_rit_dupont(), {"kernel": kernel}
    plain, based = (
        sk.SPDRegressor(**options, baseline=B).fit(*data) for B in (None, color.ciede2000_metric)
    )
    axes = [np.linspace(*ends) for ends in zip(LOW, HIGH, shape, strict=True)]
    Q = np.random.default_rng(3).uniform(LOW, HIGH, (1_300_000, 3))
    grid_name = f"`predict_grid`, {' × '.join(map(str, shape))}, {kernel}"
    for name, target, first, second in [
        (f"{grid_name}: time with the CIEDE2000 baseline over without", "≤ 1.3×",
         lambda: based.predict_grid(*axes), lambda: plain.predict_grid(*axes)),
        (f"`predict`, 1.3M colours, {kernel}: time with the baseline over without", "≤ 1.7×",
         lambda: based.predict(Q), lambda: plain.predict(Q)),
        (f"{grid_name}: time in float64 over packed float32", "≥ 2×",
         lambda: plain.predict_grid(*axes),
         lambda: plain.predict_grid(*axes, dtype=np.float32, order="upper")),
    ]:  # fmt: skip
        yield Figure(name, lambda calls=(first, second): time_ratio(calls), target)


def time_ratio(calls):
    first, second = seconds_each(calls, [timed(call)[1] for call in calls])
    return f"{first / second:.2f}× ({duration(first)} and {duration(second)})"


def learned_scales(rng):
    X, logs = mixed_units(rng, 300)
    P = noisy(rng, logs, 0.2)
    component = sk.logm(P)[:, 0, 0]
    return Case(
        "Default `fit`, 300 samples, d = 4",
        lambda: sk.SPDRegressor().fit(X, P),
        [
            Rival(
                "statsmodels, one component",
                lambda: KernelReg(component, X, "cccc", "lc"),
                100,
                compared=False,
            )
        ],
    )


def numpy_search(X, P, kernel):
    """A scan of 32 bandwidths, then Brent's method."""
    model = reference.Regressor(X, P, kernel=kernel)
    scan = np.log(X.var(0).sum()) + np.linspace(-9, 5, 32)
    k = np.argmin(model.loo_loss(np.exp(scan)))
    bracket = scan[k - 1 : k + 2]
    return minimize_scalar(lambda u: model.loo_loss([np.exp(u)])[0], tuple(bracket), tol=1e-7).fun


def colours(rng):
    X, P = sk.datasets.load_rit_dupont()
    Q = rng.uniform(LOW, HIGH, (1_000_000, 3))
    main = {"phi": "geometric", "kernel": "matrix", "bandwidth": 300.0}
    yield prediction("19 samples, 1M colours, geometric, matrix", X, P, Q, (85, 7.5), 0.1, **main)
    for phi, kernel in [
        ("geometric", "isotropic"),
        ("harmonic", "matrix"),
        ("arithmetic", "inverse"),
        (0.5, "matrix"),
        (sk.Generator(np.log1p, np.expm1), "matrix"),
    ]:
        name = f"19 samples, 1M colours, {'Generator' if hasattr(phi, 'phi') else phi}, {kernel}"
        targets = (85, 7.5) if phi == "geometric" else (None, None)
        yield prediction(name, X, P, Q, targets, 0.1, phi=phi, kernel=kernel, bandwidth=300.0)
    yield prediction(
        "19 samples, 1M colours, float32", X, P, Q.astype("f"), numpy_share=0.1, **main
    )
    yield prediction(
        "19 samples, 1M colours, Fortran order", X, P, Q.T.copy().T, numpy_share=0.1, **main
    )
    yield prediction(
        "19 samples, 1M colours, one thread", X, P, Q, numpy_share=0.1, n_jobs=1, **main
    )
    with instruction_set("baseline"):
        case = prediction("19 samples, 1M colours, without AVX2", X, P, Q, numpy_share=0.1, **main)
    yield case
    yield prediction("19 samples, 700 colours", X, P, Q[:700], **main)
    yield prediction("19 samples, one colour", X, P, Q[:1], (5, None), **main)
    yield grid(256, "geometric", "matrix", 100)
    yield grid(256, "geometric", "isotropic", 100)
    yield from relative_costs("diagonal", (200, 240, 250))
    yield from relative_costs("matrix", (200, 240, 250))
    yield grid(128, "harmonic", "matrix")
    yield grid(45, "geometric", "inverse")

    ours, numpy = both(X, P, **main)
    yield Case(
        "`weights`, 19 samples, 100,000 colours",
        lambda: ours.weights(Q[:100_000]),
        [Rival("NumPy", lambda: numpy.weights(Q[:100_000]))],
    )
    yield Case(
        "`support`, 19 samples, 100,000 colours",
        lambda: ours.support(Q[:100_000]),
        [Rival("NumPy and SciPy", lambda: (1 / (numpy.weights(Q[:100_000]) ** 2).sum(1),
               KDTree(X).query(Q[:100_000], workers=-1)[0]))],
    )  # fmt: skip
    yield Case(
        "`fit`, 19 samples, automatic bandwidth",
        lambda: sk.SPDRegressor(kernel="matrix").fit(X, P).loo_loss(),
        [Rival("NumPy and SciPy", lambda: numpy_search(X, P, "matrix"))],
    )


def field(rng, n, d, p):
    """Noisy samples of a smooth field on the unit cube."""
    X = rng.uniform(size=(n, d))
    return X, random_spd(rng, n, p, 3.0) * np.exp(np.sin(4 * X[:, :1, None]))


def larger(rng):
    for n, kernel in [(500, "isotropic"), (1000, "matrix"), (5000, "isotropic")]:
        Q = rng.uniform(size=(40_000_000 // n, 3))
        name = f"{n:,} samples, {len(Q):,} queries, wide, {kernel}"
        yield prediction(
            name, *field(rng, n, 3, 3), Q, (10, 4.5), 0.25, kernel=kernel, bandwidth=0.1
        )
    X, P = field(rng, 1000, 3, 3)
    Q, plain = rng.uniform(size=(20_000, 3)), {"kernel": "isotropic", "bandwidth": 0.1}
    yield prediction("1,000 samples, `degree=1`", X, P, Q, (8, None), 0.25, degree=1, **plain)
    yield prediction("1,000 samples, one query", X, P, Q[:1], **plain)
    for n, m, d, p in [
        (90, 200_000, 1, 1),
        (25, 300_000, 2, 2),
        (300, 20_000, 6, 6),
        (200, 900, 4, 32),
        (60, 40, 2, 128),
        (700, 10_000, 32, 3),
        (700, 4000, 256, 3),
    ]:
        name, Q = f"{n} samples, {m:,} queries, d = {d}, p = {p}", rng.uniform(size=(m, d))
        yield prediction(name, *field(rng, n, d, p), Q, kernel="isotropic", bandwidth=0.03 * d)

    X, P = field(rng, 2000, 3, 3)
    ours, numpy = both(X, P, **plain)
    bandwidths = np.geomspace(0.01, 1, 32)
    yield Case(
        "`loo_loss`, 2,000 samples, 32 bandwidths",
        lambda: ours.loo_loss(bandwidths),
        [Rival("NumPy", lambda: numpy.loo_loss(bandwidths), 20)],
    )
    yield Case(
        "`loo_predict`, 2,000 samples", ours.loo_predict, [Rival("NumPy", numpy.loo_predict)]
    )
    yield Case(
        "`score`, 2,000 samples",
        lambda: ours.score(X, P),
        [Rival("NumPy", lambda: -reference.squared_distance(numpy.predict(X), P).mean())],
    )
    yield Case(
        "`fit`, 700 samples, automatic bandwidth",
        lambda: sk.SPDRegressor(kernel="isotropic").fit(X[:700], P[:700]).loo_loss(),
        [Rival("NumPy and SciPy", lambda: numpy_search(X[:700], P[:700], "isotropic"))],
    )
    yield learned_scales(rng)
    many = field(rng, 100_000, 3, 3)
    yield Case(
        "`fit`, 100,000 samples, bandwidth given",
        lambda: sk.SPDRegressor(**plain).fit(*many),
        [Rival("NumPy", lambda: reference.Regressor(*many, **plain), compared=False)],
    )


def cases():
    yield from colours(np.random.default_rng(1))
    yield from larger(np.random.default_rng(2))
    colour_model = (
        "model = sk.SPDRegressor().fit(*sk.datasets.load_rit_dupont()); axis = np.arange(256.0)"
    )
    yield Figure(
        "Memory beyond input and output: `predict_grid`, 256³",
        lambda: f"{extra_megabytes(colour_model, 'model.predict_grid(axis, axis, axis)'):.1f} MB",
        "≤ 64 MB",
    )
    samples = "X = rng.random((20_000, 3)); P = np.exp(X[:, :1, None]) * np.eye(3)"
    call = "sk.SPDRegressor('geometric', 'matrix', 0.1).fit(X, P).loo_loss([0.1, 1])"
    yield Figure(
        "Memory beyond input and output: `fit` and `loo_loss`, 20,000 samples",
        lambda: f"{extra_megabytes(samples, call):.1f} MB",
        "≤ 64 MB",
    )
