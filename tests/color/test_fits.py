import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares
from scipy.special import expit

import spdkernel as sk
from spdkernel.color import Ellipsoids, ciede2000_metric, fit_ellipsoid, fit_verdicts
from tests.reference.color import forms
from tests.reference.color_data import outside_table
from tests.reference.inputs import matrix_error, random_spd


def test_the_tolerance_vectors_give_the_embedded_table():
    table = outside_table("rit_dupont_tolerances.csv").dropna()
    assert len(table) == 152
    fits = [
        fit_ellipsoid(rows[["uL", "ua", "ub"]].mul(rows.T50, axis=0))
        for _, rows in table.groupby("centre_id")
    ]
    assert np.abs(fits - sk.datasets.load_rit_dupont()[1]).max() < 1e-5


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.sampled_from([2, 3]),
    st.sampled_from(["squares", "stress"]),
    st.integers(-20, 20),
    st.integers(-150, 150),
    st.integers(0, 999),
)
def test_exact_data_give_the_matrix_at_any_scale(p, criterion, of_steps, of_weights, seed):
    rng = np.random.default_rng(seed)
    G, d = random_spd(rng, (), p, 1e3), rng.standard_normal((15, p))
    weights = rng.uniform(1, 5, 15) * 10.0**of_weights
    fit = fit_ellipsoid(d * 10.0**of_steps, np.sqrt(forms(G, d)), weights, criterion=criterion)
    assert (fit == fit.T).all()
    assert matrix_error(fit * 10.0 ** (2 * of_steps), G) < (
        1e-12 if criterion == "squares" else 1e-5
    )


@pytest.mark.parametrize("criterion", ["squares", "stress"])
def test_noisy_data_against_a_general_optimiser(rng, criterion):
    G, d, w = random_spd(rng, (), 3, 5), rng.standard_normal((60, 3)), rng.uniform(0, 3, 60)
    v = np.sqrt(forms(G, d)) * rng.lognormal(0, 0.15, 60)
    d[0], v[1], w[2] = 0, 0, 0
    power = 2 if criterion == "squares" else 1

    def residuals(entries):
        return np.sqrt(w) * (forms(sk.unpack(entries, "upper"), d) ** (power / 2) - v**power)

    best = least_squares(residuals, sk.pack(G, "upper"), xtol=1e-14, ftol=1e-14).x
    assert (
        matrix_error(fit_ellipsoid(d, v, w, criterion=criterion), sk.unpack(best, "upper")) < 1e-6
    )


@pytest.mark.parametrize("criterion", ["squares", "stress"])
def test_a_hyperbola_gives_the_nearest_ellipse(rng, criterion):
    t = np.linspace(-1, 1, 9)
    d = np.stack([np.cosh(t), np.sinh(t)], -1)
    with pytest.warns(RuntimeWarning, match="do not bound"):
        G = fit_ellipsoid(d, criterion=criterion)
    assert np.linalg.eigvalsh(G)[0] > 1e-3
    if criterion == "squares":
        rivals = G + 0.05 * random_spd(rng, 200, 2) - np.diag([0.06, 0])
        losses = ((forms(rivals[:, None], d) - 1) ** 2).sum(1)
        assert ((forms(G, d) - 1) ** 2).sum() < losses.min()


@pytest.mark.filterwarnings("ignore:the differences do not bound")
@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.sampled_from([2, 3]), st.integers(8, 20), st.integers(0, 9999))
def test_pure_noise_still_gives_an_ellipsoid(p, n, seed):
    rng = np.random.default_rng(seed)
    d = rng.standard_normal((n, p))
    for criterion in "squares", "stress":
        assert np.isfinite(
            sk.logm(fit_ellipsoid(d, rng.exponential(1, n), criterion=criterion))
        ).all()
    lengths = np.linalg.norm(d, axis=1)
    assert np.isfinite(sk.logm(fit_verdicts(d, lengths < np.median(lengths)))).all()


@pytest.mark.parametrize("p", [2, 3])
def test_verdicts_recover_the_surface(rng, p):
    G, d = random_spd(rng, (), p, 10), 0.8 * rng.standard_normal((4000, p))
    share = expit(-6 * (np.sqrt(forms(G, d)) - 1))
    assert matrix_error(fit_verdicts(d, share, np.full(4000, 1e4)), G) < 1e-4
    assert sk.riemann_distance(fit_verdicts(d, rng.random(4000) < share), G) < 0.15


def test_separable_verdicts_are_separated(rng):
    G, d = random_spd(rng, (), 3, 10), 0.6 * rng.standard_normal((300, 3))
    d[0] = 0
    fit = fit_verdicts(d, forms(G, d) < 1)
    assert np.mean((forms(fit, d) < 1) == (forms(G, d) < 1)) > 0.99
    assert sk.riemann_distance(fit, G) < 0.2


@pytest.mark.parametrize("seed", range(30))
def test_reversed_verdicts_are_refused(seed):
    d = np.random.default_rng(seed).normal(0, 1.5, (40, 3))
    accepted = forms(sk.datasets.load_rit_dupont()[1][0], d) < 1.5**2
    assert np.mean((forms(fit_verdicts(d, accepted), d) < 1) == accepted) > 0.9
    with pytest.raises(ValueError, match="true must mean accepted"):
        fit_verdicts(d, ~accepted)


def test_a_long_axis_that_is_only_noise_is_limited():
    rng = np.random.default_rng(204)
    d = rng.normal(0, 1, (20, 3))
    visual = np.sqrt(forms(sk.datasets.load_rit_dupont()[1][0], d)) * rng.lognormal(0, 0.25, 20)
    with pytest.warns(RuntimeWarning, match="do not bound"):
        assert np.linalg.eigvalsh(fit_ellipsoid(d, visual))[0] > 20**-2


def test_weights_count_verdicts_and_fits_follow_a_change_of_space(rng):
    d, counts = rng.standard_normal((40, 3)), rng.integers(0, 4, 40)
    accepted = np.linalg.norm(d, axis=1) + 0.3 * rng.standard_normal(40) < 1.5
    fit = fit_verdicts(d, accepted, counts)
    assert matrix_error(fit_verdicts(d.repeat(counts, 0), accepted.repeat(counts)), fit) < 1e-5
    J = rng.standard_normal((3, 3)) * 1e-10
    plain = fit_verdicts(d, accepted, counts, prior=np.eye(3))
    moved = fit_verdicts(d @ J.T, accepted, counts, prior=np.linalg.inv(J @ J.T))
    assert matrix_error(J.T @ moved @ J, plain) < 1e-5
    units = np.array([1e-3, 1e-3, 1])  # As in xyY, where a sphere is a poor guess.
    mixed = fit_verdicts(d * units, accepted, counts) * np.outer(units, units)
    assert sk.riemann_distance(mixed, fit) < 0.4


@pytest.mark.parametrize("seed", range(10))
def test_an_axis_barely_sampled_keeps_the_priors_tolerance(seed):
    rng, standard = np.random.default_rng(seed), [50, 10, 5]
    G, d = ciede2000_metric(standard), rng.normal(0, [0.05, 1, 1], (200, 3))
    accepted = np.sqrt(forms(G, d)) + rng.logistic(0, 0.15, 200) < 1
    for prior, lightness, error in (G, 1, 0.2), (G / [4, 1, 1], 2, 0.2), (None, 1.2, 0.25):
        fit = Ellipsoids(standard, fit_verdicts(d, accepted, prior=prior))
        assert fit.tolerances()[0] == pytest.approx(lightness, rel=error)


def test_eight_verdicts_are_never_blamed(rng):
    for _ in range(40):
        d = rng.standard_normal((8, 3))
        assert sk.is_spd(fit_verdicts(d, rng.permutation(8) < rng.integers(1, 8)))


TURN = np.linspace(0, 3, 12)
CIRCLE = np.stack([np.cos(TURN), np.sin(TURN), 0 * TURN], -1)
SPREAD = np.random.default_rng(1).standard_normal((30, 3))


@pytest.mark.parametrize(
    "d",
    [
        SPREAD[:5],
        np.vstack([SPREAD[:5], -2 * SPREAD[:5]]),
        CIRCLE,
        CIRCLE + np.array([0, 0, 1]),
        np.vstack([CIRCLE, CIRCLE[:, ::-1]]),
        np.zeros((9, 3)),
        [[1, 0], [0, 1], [-1, 0], [0, 2]],
    ],
)
def test_too_few_directions(d):
    with pytest.raises(ValueError, match="too few directions"):
        fit_ellipsoid(d)
    with pytest.raises(ValueError, match="too few directions"):
        fit_verdicts(d, np.arange(len(d)) % 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit_ellipsoid(np.empty((0, 3))), "too few directions"),
        (lambda: fit_ellipsoid(SPREAD, 0), "visual is zero"),
        (lambda: fit_ellipsoid(SPREAD, -np.arange(30)), r"visual\[1\] is -1"),
        (lambda: fit_ellipsoid(SPREAD, [1, 2]), r"visual must have shape \(30,\)"),
        (lambda: fit_ellipsoid(SPREAD, 1, np.zeros(30)), "weights is all zero"),
        (lambda: fit_ellipsoid(SPREAD, criterion="l1"), "criterion must be"),
        (lambda: fit_ellipsoid(SPREAD * 1e-150, 1e150), "range of float64"),
        (lambda: fit_ellipsoid(SPREAD * [1, np.nan, 1]), r"differences\[0, 1\] is NaN"),
        (lambda: fit_verdicts(SPREAD, np.arange(30) % 2, prior=np.eye(2)), "prior must have"),
        (lambda: fit_verdicts(SPREAD, np.arange(30) % 2, prior=-np.eye(3)), "prior is not"),
        (lambda: fit_verdicts(SPREAD, np.ones(30)), "both kinds"),
        (lambda: fit_verdicts(SPREAD, np.arange(30)), r"accepted\[2\] is 2"),
        (lambda: fit_verdicts(SPREAD, np.arange(30) % 2, np.full(30, 1e-9)), "count verdicts"),
        (lambda: fit_verdicts(SPREAD, np.linalg.norm(SPREAD, axis=1) > 1.5), "true must mean"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
