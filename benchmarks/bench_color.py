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
from tests.reference.inputs import random_spd

from .harness import Case, Rival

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


@numba.njit(inline="always", fastmath=True)
def numba_store(out, i, SL, SC, SH, c, s):
    along, across = 1 / (SC * SC), 1 / (SH * SH)
    out[i, 0, 0] = 1 / (SL * SL)
    out[i, 0, 1] = out[i, 0, 2] = out[i, 1, 0] = out[i, 2, 0] = 0
    out[i, 1, 1] = along * c * c + across * s * s
    out[i, 2, 2] = along * s * s + across * c * c
    out[i, 1, 2] = out[i, 2, 1] = (along - across) * c * s


@numba.njit(parallel=True, fastmath=True)
def numba_cmc(lab, out):
    for i in numba.prange(len(lab)):
        L, a, b = lab[i, 0], lab[i, 1], lab[i, 2]
        C, h = math.sqrt(a * a + b * b), math.degrees(math.atan2(b, a))
        if h >= 164 or h <= -15:
            T = 0.56 + 0.2 * abs(math.cos(math.radians(h + 168)))
        else:
            T = 0.36 + 0.4 * abs(math.cos(math.radians(h + 35)))
        F = math.sqrt(C**4 / (C**4 + 1900))
        SL = 0.511 if L < 16 else 0.040975 * L / (1 + 0.01765 * L)
        SC = 0.0638 * C / (1 + 0.0131 * C) + 0.638
        numba_store(out, i, 2 * SL, SC, SC * (F * T + 1 - F), a / C, b / C)
    return out


@numba.njit(parallel=True, fastmath=True)
def numba_cie94(lab, out):
    for i in numba.prange(len(lab)):
        a, b = lab[i, 1], lab[i, 2]
        C = math.sqrt(a * a + b * b)
        numba_store(out, i, 1.0, 1 + 0.045 * C, 1 + 0.015 * C, a / C, b / C)
    return out


def cam16_ucs(lab):
    return colour.XYZ_to_CAM16UCS(colour.Lab_to_XYZ(lab))


def jacobians(convert, points):
    steps = 2.0**-8 * np.eye(3)
    return (convert(points[:, None] + steps) - convert(points[:, None] - steps)).mT * 2.0**7


def formulas(rng):
    lab1 = random_colors(rng, MILLION)
    for label, x in ("1M colours", lab1), ("one colour", lab1[:1]):
        yield Case(
            f"ciede2000_metric, {label}",
            lambda x=x: color.ciede2000_metric(x),
            [
                Rival("NumPy", lambda x=x: color_reference.ciede2000_metric(x)),
                Rival("Numba", lambda x=x: numba_metric(x, np.empty((len(x), 3, 3)))),
            ],
        )

    for metric, rival in (color.cmc_metric, numba_cmc), (color.cie94_metric, numba_cie94):
        yield Case(
            f"{metric.__name__}, 1M colours",
            lambda metric=metric: metric(lab1),
            [Rival("Numba", lambda rival=rival: rival(lab1, np.empty((MILLION, 3, 3))))],
        )

    real = colour.XYZ_to_Lab(colour.sRGB_to_XYZ(rng.uniform(0.05, 1, (50_000, 3))))

    def pulled_back():
        J = jacobians(cam16_ucs, real)
        return np.einsum("nki,nkj->nij", J, J)

    yield Case(
        "metric_from(CAM16-UCS), 50,000 sRGB colours",
        lambda: color.metric_from(cam16_ucs)(real),
        [Rival("colour-science and NumPy", pulled_back)],
        1e-2,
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

    def converted():
        inverse = np.linalg.inv(jacobians(colour.Lab_to_XYZ, X))
        return colour.Lab_to_XYZ(X), inverse.mT @ P @ inverse

    def in_hue_frame():
        c, s = (X[:, 1:] / np.hypot(X[:, 1], X[:, 2])[:, None]).T
        aa, ab, bb = P[:, 1, 1], P[:, 1, 2], P[:, 2, 2]
        cc = c * c * aa + 2 * c * s * ab + s * s * bb
        lc, lh = c * P[:, 0, 1] + s * P[:, 0, 2], c * P[:, 0, 2] - s * P[:, 0, 1]
        return P[:, 0, 0], cc, aa + bb - cc, lc, lh, c * s * (bb - aa) + (c * c - s * s) * ab

    def bounding():
        ll, cc, hh, lc, lh, ch = in_hue_frame()
        minors = np.stack([cc * hh - ch * ch, ll * hh - lh * lh, ll * cc - lc * lc])
        return np.sqrt(minors * ll / (minors[1] * minors[2] - (ll * ch - lc * lh) ** 2)).T

    def components():
        (L1, a1, b1), (L2, a2, b2) = X.T, samples.T
        C1, C2 = np.sqrt(a1 * a1 + b1 * b1), np.sqrt(a2 * a2 + b2 * b2)
        hue = (a1 * b2 - a2 * b1) / np.sqrt(0.5 * (C1 * C2 + a1 * a2 + b1 * b2))
        return np.stack([L2 - L1, C2 - C1, hue], -1)

    def blame():
        return np.array(list("LCH"))[np.abs(components() / tolerances()).argmax(1)]

    yield Case(
        f"Ellipsoids.convert to XYZ, {label}",
        lambda: batch.convert(colour.Lab_to_XYZ).matrices,
        [Rival("colour-science and NumPy", lambda: converted()[1])],
        1e-4,
    )
    yield Case(
        f"Ellipsoids.blame, {label}",
        lambda: batch.blame(samples),
        [Rival("NumPy, by the standard's own hue", blame, compared=False)],
    )
    work = {
        "Ellipsoids.from_covariances": (
            lambda: color.Ellipsoids.from_covariances(X, P).matrices,
            lambda: np.linalg.inv(P),
        ),
        "Ellipsoids.concatenate": (
            lambda: color.Ellipsoids.concatenate([batch, batch]).matrices,
            lambda: (np.concatenate([X, X]), np.concatenate([P, P]))[1],
        ),
        "Ellipsoids.box": (lambda: batch.box("bounding"), bounding),
        "Ellipsoids.components": (lambda: batch.components(samples), components),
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
