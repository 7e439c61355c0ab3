"""spdkernel.color and spdkernel.plot, beside colour-science, NumPy, Numba, SciPy and the like."""

import io
import math

import colour
import matplotlib.pyplot as plt
import numba
import numpy as np
import scipy.optimize
import scipy.stats
import statsmodels.api as sm
from matplotlib.collections import EllipseCollection
from scipy.special import expit

import spdkernel as sk
from spdkernel import color, plot
from tests.reference import color as color_reference
from tests.reference.color import forms, random_colors
from tests.reference.color_data import load_combvd
from tests.reference.inputs import random_spd
from tests.reference.regression import Regressor

from .harness import Case, Figure, Rival, timed
from .memory import extra_megabytes

MILLION = 1_000_000


@numba.njit(parallel=True, fastmath=True)
def numba_metric(lab, out):
    for i in numba.prange(len(lab)):
        L, a, b = lab[i, 0], lab[i, 1], lab[i, 2]
        seventh = math.sqrt(a * a + b * b) ** 7
        stretch = 1.5 - 0.5 * math.sqrt(seventh / (seventh + 25.0**7))
        C, h = math.sqrt((stretch * a) ** 2 + b * b), math.atan2(b, stretch * a)
        T = 1 - 0.17 * math.cos(h - math.radians(30)) + 0.24 * math.cos(2 * h)
        T += 0.32 * math.cos(3 * h + math.radians(6)) - 0.2 * math.cos(4 * h - math.radians(63))
        from_blue = math.degrees(h) + (85 if h < math.radians(95) else -275)
        rotation = -math.sin(math.pi / 3 * math.exp(-((from_blue / 25) ** 2)))
        rotation *= math.sqrt(C**7 / (C**7 + 25.0**7))
        per_c, per_h = 1 / (C * (1 + 0.045 * C)), 1 / (C * (1 + 0.015 * C * T))
        Ca, Cb, Ha, Hb = (
            stretch**2 * a * per_c,
            b * per_c,
            -stretch * b * per_h,
            stretch * a * per_h,
        )
        out[i, 0, 0] = (1 + 0.015 * (L - 50) ** 2 / math.sqrt(20 + (L - 50) ** 2)) ** -2
        out[i, 0, 1] = out[i, 0, 2] = out[i, 1, 0] = out[i, 2, 0] = 0
        out[i, 1, 1] = Ca * Ca + Ha * Ha + 2 * rotation * Ca * Ha
        out[i, 2, 2] = Cb * Cb + Hb * Hb + 2 * rotation * Cb * Hb
        out[i, 1, 2] = out[i, 2, 1] = Ca * Cb + Ha * Hb + rotation * (Ca * Hb + Cb * Ha)
    return out


def formulas(rng):
    lab1 = random_colors(rng, MILLION)
    lab2 = lab1 + rng.standard_normal(lab1.shape)
    for label, x in ("1M colours", lab1), ("one colour", lab1[:1]):
        yield Case(
            f"ciede2000_metric, {label}",
            lambda x=x: color.ciede2000_metric(x),
            [
                Rival("NumPy", lambda x=x: color_reference.ciede2000_metric(x)),
                Rival("Numba", lambda x=x: numba_metric(x, np.empty((len(x), 3, 3)))),
            ],
        )

    X, P = sk.datasets.load_rit_dupont()
    model = sk.SPDRegressor(baseline=color.ciede2000_metric).fit(X, P)
    options = {"kernel": model.kernel_, "bandwidth": model.bandwidth_}
    reference = Regressor(X, P, baseline=color_reference.ciede2000_metric, **options)
    axes = np.linspace(5, 95, 128), *[np.linspace(-80, 80, 128)] * 2
    part = np.stack(np.meshgrid(axes[0][:8], *axes[1:], indexing="ij"), -1).reshape(-1, 3)
    yield Case(
        "predict_grid with the CIEDE2000 baseline, 19 samples, 128³",
        lambda: model.predict_grid(*axes),
        [Rival("NumPy", lambda: reference.predict(part), 30, share=1 / 16)],
    )

    in_numpy = color_reference.difference(color.DifferenceModel.pretrained())
    for label, count in ("1M pairs", MILLION), ("1,000 pairs", 1000), ("one pair", 1):
        x, y, few = lab1[:count], lab2[:count], min(count, 50_000)
        yield Case(
            f"delta_e, {label}",
            lambda x=x, y=y: color.delta_e(x, y),
            [
                Rival(
                    "colour-science's CIEDE2000",
                    lambda x=x, y=y: colour.difference.delta_E_CIE2000(x, y),
                    1 if count == MILLION else None,
                    compared=False,
                ),
                Rival(
                    "NumPy",
                    lambda n=few: in_numpy(lab1[:n], lab2[:n]),
                    share=few / count,
                ),
            ],
        )
    setup = "from spdkernel import color; x, y = rng.uniform(0, 80, (2, 3_000_000, 3))"
    yield Figure(
        "delta_e, 3M pairs: extra memory",
        lambda: f"{extra_megabytes(setup, 'color.delta_e(x, y)'):.0f} MB",
    )

    for label, count in ("1M pairs", MILLION), ("300 pairs", 300):
        e, v = rng.exponential(1, (2, count))
        yield Case(
            f"stress, {label}",
            lambda e=e, v=v: color.stress(e, v),
            [Rival("colour-science", lambda e=e, v=v: 100 * colour.index_stress(e, v))],
        )
    first, second, visual = rng.exponential(1, (3, 3811))

    def f_test():
        ratio = (colour.index_stress(first, visual) / colour.index_stress(second, visual)) ** 2
        return 2 * scipy.stats.f.cdf(min(ratio, 1 / ratio), 3810, 3810)

    yield Case(
        "stress_test, 3,811 pairs",
        lambda: color.stress_test(first, second, visual).pvalue,
        [Rival("colour-science and SciPy", f_test)],
    )


def ellipsoids(rng, count, label):
    X, P = random_colors(rng, count), random_spd(rng, count, 3)
    batch, samples = color.Ellipsoids(X, P), X + rng.standard_normal(X.shape)
    J, axes = random_spd(rng, count, 3), rng.uniform(1, 3, (count, 3))
    V, standard, near = batch.directions, batch[0], X[0] + (samples - X) / 2

    def tolerances():
        c, s = (X[:, 1:] / np.hypot(X[:, 1], X[:, 2])[:, None]).T
        aa, ab, bb = P[:, 1, 1], 2 * c * s * P[:, 1, 2], P[:, 2, 2]
        c, s = c * c, s * s
        return 1 / np.sqrt(np.stack([P[:, 0, 0], c * aa + ab + s * bb, s * aa - ab + c * bb], -1))

    def passes():
        steps = near - X[0]
        return np.einsum("ni,ni->n", steps @ P[0], steps) <= 1

    def transport():
        inverse = np.linalg.inv(J)
        return inverse.mT @ P @ inverse

    work = {
        "Ellipsoids and semi_axes": (
            lambda: color.Ellipsoids(X, P).semi_axes,
            lambda: 1 / np.sqrt(np.linalg.eigvalsh(P)),
        ),
        "Ellipsoids and volume": (
            lambda: color.Ellipsoids(X, P).volume,
            lambda: 4 / 3 * np.pi / np.sqrt(np.linalg.det(P)),
        ),
        "Ellipsoids.from_axes": (
            lambda: color.Ellipsoids.from_axes(X, axes, directions=V).matrices,
            lambda: (V / (axes * axes)[:, None]) @ V.mT,
        ),
        "Ellipsoids.angle": (
            lambda: batch.angle,
            lambda: np.degrees(np.arctan2(-2 * P[:, 1, 2], P[:, 2, 2] - P[:, 1, 1])) / 2 % 180,
        ),
        "Ellipsoids.distance": (
            lambda: batch.distance(samples),
            lambda: np.sqrt(forms(P, samples - X)),
        ),
        "Ellipsoids.contains, one standard": (
            lambda: standard.contains(near).view(np.int8),
            lambda: passes().view(np.int8),
        ),
        "Ellipsoids.tolerances": (batch.tolerances, tolerances),
        "Ellipsoids.section": (lambda: batch.section().matrices, lambda: P[:, 1:, 1:].copy()),
        "Ellipsoids.projection": (
            lambda: batch.projection().matrices,
            lambda: P[:, 1:, 1:] - P[:, 1:, :1] * (P[:, :1, 1:] / P[:, :1, :1]),
        ),
        "Ellipsoids.transport": (lambda: batch.transport(X, J).matrices, transport),
    }
    for name, (ours, theirs) in work.items():
        yield Case(
            f"{name}, {label}",
            ours,
            [Rival("NumPy", theirs)],
            1e-9 if "contains" not in name else 0,
        )


def fits(rng):
    G, (rows, columns) = random_spd(rng, (), 3, 10), np.tril_indices(3)

    def monomials(d):
        return d[:, rows] * d[:, columns] * (2 - (rows == columns))

    def linear(d, v):
        return sk.unpack(np.linalg.lstsq(monomials(d), v * v)[0], "lower")

    def definite(d, v):
        def factor(entries):
            return np.tril(sk.unpack(entries, "lower"))

        def residuals(entries):
            return ((d @ factor(entries)) ** 2).sum(1) - v * v

        def jacobian(entries):
            return 2 * d[:, rows] * (d @ factor(entries))[:, columns]

        lower = factor(
            scipy.optimize.least_squares(
                residuals, 1.0 * (rows == columns), jacobian, method="lm"
            ).x
        )
        return lower @ lower.T

    for count in 12, 100_000:
        d = rng.standard_normal((count, 3))
        v = np.sqrt(forms(G, d)) * rng.lognormal(0, 0.03, count)
        yield Case(
            f"fit_ellipsoid, {count:,} differences",
            lambda d=d, v=v: color.fit_ellipsoid(d, v),
            [
                Rival("SciPy on a Cholesky factor", lambda d=d, v=v: definite(d, v)),
                Rival("NumPy lstsq (not always SPD)", lambda d=d, v=v: linear(d, v)),
            ],
            1e-5,
        )
    for count in 200, 100_000:
        d = 0.7 * rng.standard_normal((count, 3))
        accepted = rng.random(count) < expit(-5 * (np.sqrt(forms(G, d)) - 1))

        def logit(d=d, accepted=accepted):
            with np.errstate(over="ignore"):
                return (
                    sm.Logit(accepted, np.c_[np.ones(len(d)), monomials(d)]).fit(disp=False).params
                )

        yield Case(
            f"fit_verdicts, {count:,} verdicts",
            lambda d=d, accepted=accepted: color.fit_verdicts(d, accepted),
            [Rival("statsmodels Logit (not always SPD)", logit, compared=False)],
        )

    def fitting(copies):
        data = load_combvd()
        pairs = [
            np.concatenate([each] * copies)
            for each in (data.lab1, data.lab2, data.visual, data.weights)
        ]
        return f"{timed(lambda: color.DifferenceModel().fit(*pairs))[1]:.1f} s"

    yield Figure("DifferenceModel.fit with tuning, all of COMBVD", lambda: fitting(1), "seconds")
    yield Figure("DifferenceModel.fit with tuning, COMBVD ten times over", lambda: fitting(10))


def figures(rng):
    plt.switch_backend("Agg")
    X = random_colors(rng, 1000)
    P = color.ciede2000_metric(X)

    def rendered(ax):
        ax.figure.savefig(io.BytesIO(), format="raw")
        plt.close(ax.figure)

    def by_hand():
        values, vectors = np.linalg.eigh(P[:, 1:, 1:])
        angles = np.degrees(np.arctan2(vectors[:, 1, 0], vectors[:, 0, 0]))
        colors = colour.XYZ_to_sRGB(colour.Lab_to_XYZ(X)).clip(0, 1)
        _, ax = plt.subplots(layout="constrained")
        options = {"offsets": X[:, 1:], "offset_transform": ax.transData, "units": "xy"}
        ax.add_collection(
            EllipseCollection(*2 / np.sqrt(values.T), angles, fc=colors, ec="k", **options)
        )
        ax.set(aspect="equal", xlabel="a*", ylabel="b*", title="sections ×1")
        return ax

    yield Case(
        "plot.ellipses, 1,000 ellipses, rendered",
        lambda: rendered(plot.ellipses(color.Ellipsoids(X, P))),
        [Rival("Matplotlib's EllipseCollection", lambda: rendered(by_hand()), compared=False)],
    )


def cases():
    rng = np.random.default_rng(4)
    yield from formulas(rng)
    yield from ellipsoids(rng, 300_000, "300,000")
    yield from ellipsoids(rng, 19, "19")
    yield from fits(rng)
    yield from figures(rng)
