"""What every call on stacks of matrices accepts and refuses, and how it runs."""

import multiprocessing
import signal
import threading
import time

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import spdkernel as sk
from tests.reference import matrices as reference
from tests.reference.inputs import matrix_error, random_spd, with_eigenvalues

EPS = np.finfo(float).eps
LOG = sk.Generator(np.log, np.exp, lambda s: s * np.log(s) - s)


def identity(P):
    return np.eye(np.shape(P)[-1])


DEFINITE = {
    "logm": sk.logm,
    "sqrtm": sk.sqrtm,
    "invsqrtm": sk.invsqrtm,
    "inverse": lambda P, **jobs: sk.powm(P, -1, **jobs),
    "funm": lambda P, **jobs: sk.funm(P, np.log, **jobs),
    "riemann_distance": lambda P, **jobs: sk.riemann_distance(P, identity(P), **jobs),
    "geometric": lambda P, **jobs: sk.bregman(identity(P), P, **jobs),
    "harmonic": lambda P, **jobs: sk.bregman(P, identity(P), "harmonic", **jobs),
    "arithmetic": lambda P, **jobs: sk.bregman(identity(P), P, "arithmetic", **jobs),
    "generator": lambda P, **jobs: sk.bregman(P, identity(P), LOG, **jobs),
    "riemann_mean": lambda P, **jobs: sk.riemann_mean(P, **jobs),
}
SYMMETRIC = DEFINITE | {"expm": sk.expm}
EVERY = SYMMETRIC | {"pack": lambda P, **jobs: sk.pack(P, "upper", **jobs)}


def unaligned(P):
    moved = np.empty(P.nbytes + 1, np.uint8)[1:].view(P.dtype).reshape(P.shape)
    moved[...] = P
    return moved


def read_only(P):
    P = P.copy()
    P.flags.writeable = False
    return P


LAYOUTS = {
    "reversed": lambda P: np.flip(np.flip(P).copy()),
    "every other": lambda P: np.repeat(P, 2, axis=-1)[..., ::2],
    "fortran": np.asfortranarray,
    "read-only": read_only,
    "unaligned": unaligned,
    "big-endian": lambda P: P.astype(P.dtype.newbyteorder(">")),
}
COPIES = LAYOUTS | {
    "broadcast": lambda P: np.broadcast_to(P[0], P.shape),
    "float32": lambda P: P.astype(np.float32),
    "float16": lambda P: P.astype(np.float16),
    "integers": lambda P: P.astype(np.int16),
    "lists": lambda P: P.tolist(),
}


@pytest.mark.parametrize("p", [3, 5])
@pytest.mark.parametrize("layout", COPIES)
def test_any_layout_gives_the_bits_of_a_clean_copy(instruction_set, rng, layout, p):
    given = COPIES[layout](np.round(10 * random_spd(rng, 37, p, 3)) + 3 * np.eye(p))
    clean = np.array(given, np.float64, order="C")
    for name, call in EVERY.items():
        np.testing.assert_array_equal(call(given), call(clean), name)
    np.testing.assert_array_equal(given, clean)


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
@given(
    shape=st.lists(st.integers(0, 5), max_size=3),
    p=st.sampled_from([1, 2, 3, 3, 4, 5, 8, 13]),
    exponent=st.integers(-49, 36),
    digits=st.floats(0, 13.9),
    single=st.booleans(),
    layout=st.sampled_from(list(LAYOUTS)),
    seed=st.integers(0, 1000),
)
def test_right_at_any_shape_scale_and_condition(
    instruction_set, shape, p, exponent, digits, single, layout, seed
):
    rng = np.random.default_rng(seed)
    scale, condition = (
        10.0 ** (exponent / 2 if single else exponent),
        10 ** (digits / (1 + 2 * single)),
    )
    values = np.geomspace(1, condition, p) * np.ones((2, *shape, 1))
    G, H = (scale * with_eigenvalues(rng, values)).astype(np.float32 if single else np.float64)
    g, h = G.astype(float) / scale, H.astype(float) / scale
    G, H = LAYOUTS[layout](G), LAYOUTS[layout](H)
    tolerance = 1e-13 + 30 * EPS * condition

    logarithm = reference.funm(g, np.log) + np.log(scale) * np.eye(p)
    np.testing.assert_allclose(sk.logm(G), logarithm, 0, tolerance + 1e-14 * abs(exponent))
    for t in (0.5, -0.5, -1, 1.5):
        assert (
            matrix_error(sk.powm(G, t), reference.funm(g, lambda s, t=t: s**t) * scale**t)
            < tolerance
        )
    assert matrix_error(sk.expm(sk.logm(G)), G) < 1e-12

    # Singular values of a product of Cholesky factors stay accurate where the reference does not.
    ratio = np.linalg.solve(np.linalg.cholesky(h), np.linalg.cholesky(g))
    logs = 2 * np.log(np.linalg.svd(ratio, compute_uv=False))
    distance = np.linalg.norm(logs, axis=-1)
    np.testing.assert_allclose(sk.riemann_distance(G, H), distance, 1e-10, tolerance)
    harmonic = (np.expm1(logs) - logs).sum(-1)
    np.testing.assert_allclose(sk.bregman(G, H, "harmonic"), harmonic, tolerance, tolerance)
    geometric = reference.bregman(g, h, 0)
    np.testing.assert_allclose(sk.bregman(G, H) / scale, geometric, 0, 30 * tolerance * condition)


@pytest.mark.parametrize("p", [2, 3, 5])
@pytest.mark.parametrize("name", DEFINITE)
def test_a_matrix_that_is_not_positive_definite_is_refused(instruction_set, rng, name, p):
    P = random_spd(rng, 40, p)
    for bad in [
        np.eye(p) - np.ones((p, p)) / p,  # Singular, though it may be computed as positive.
        np.zeros((p, p)),
        -np.eye(p),
        np.ones((p, p)) - np.eye(p),
        np.eye(p) + 1e200 * (1 - np.eye(p)),
        np.ones((p, p)) + 0.7e-14 * np.eye(p),
    ]:
        P[7] = P[30] = bad
        for stack, index in [(P, 7), (P[7:8], 0)]:
            with pytest.raises(ValueError, match=rf"\[{index}\] is not positive definite"):
                DEFINITE[name](stack)
    P[7] = P[30] = np.ones((p, p)) + 1.3e-14 * np.eye(p)
    assert np.isfinite(DEFINITE[name](P)).all()


@pytest.mark.parametrize("name", EVERY)
def test_the_tolerance_for_symmetry_is_relative(instruction_set, name):
    scale = 1 if name == "expm" else 1e10
    nearly = np.float32(scale) * np.array([[[2, 1], [1, 2]]], np.float32)
    nearly[0, 0, 1] = np.nextafter(nearly[0, 0, 1], np.inf)
    np.testing.assert_allclose(EVERY[name](nearly), EVERY[name](nearly.mT), 1e-6)
    with pytest.raises(ValueError, match=r"\[0\] is not symmetric: entry \(0, 1\) is 1e-14 and"):
        EVERY[name](1e-14 * np.array([[[2, 1], [0, 2]]]))


@pytest.mark.parametrize("name", DEFINITE)
@pytest.mark.parametrize("entry", [5e-324, 9e-51, 2e50, 1e308])
def test_a_diagonal_out_of_range_is_refused(instruction_set, name, entry):
    with pytest.raises(ValueError, match=r"\[1\] is out of range: entry \(2, 2\) is"):
        DEFINITE[name]([np.eye(3), np.diag([1, 1, entry])])


def test_a_large_block_does_not_hide_asymmetry_in_a_small_one():
    with pytest.raises(ValueError, match=r"P is not symmetric: entry \(1, 2\)"):
        sk.logm([[1e9, 0, 0], [0, 2, 1], [0, 0, 2]])


@pytest.mark.parametrize("p", [2, 3, 5])
@pytest.mark.parametrize("name", SYMMETRIC)
def test_a_blank_cell_is_refused_with_its_index(instruction_set, rng, name, p):
    for value, found in [(np.nan, "NaN"), (np.inf, "infinite"), (-np.inf, "infinite")]:
        for cells in [([1], [1]), ([0], [1]), ([1], [0]), ([0, 1], [1, 0])]:
            P = random_spd(rng, 20, p)
            P[18][cells] = value
            place = rf"\[18\] is not finite: entry \({cells[0][0]}, {cells[1][0]}\) is {found}"
            with pytest.raises(ValueError, match=place):
                SYMMETRIC[name](P)


@pytest.mark.parametrize("name", EVERY)
def test_a_wrong_type_or_shape_is_refused(name):
    with pytest.raises(TypeError, match=r"\[0, 1, 0\] is complex"):
        EVERY[name](np.array([[[2, 0], [1j, 2]]]))
    for shape in [(3,), (4, 6), (2, 0, 0)]:
        with pytest.raises(ValueError, match=r"must have shape \(\.\.\., p, p\)"):
            EVERY[name](np.ones(shape))
    with pytest.raises(ValueError, match="n_jobs"):
        EVERY[name](np.eye(2)[None], n_jobs=0)


def test_sizes_past_the_limits_are_refused_at_once():
    huge = np.broadcast_to(1.0, (10**6, 10**6))
    with pytest.raises(ValueError, match="G holds matrices of size 1000000; the largest supported"):
        sk.riemann_distance(huge, huge)
    with pytest.raises(ValueError, match="the largest supported is 2048"):
        sk.logm(huge[:2049, :2049])
    with pytest.raises(MemoryError, match="work in parts"):
        sk.logm(np.broadcast_to(np.eye(3), (10**13, 3, 3)))


@pytest.mark.parametrize(("count", "p"), [(20_011, 3), (701, 6), (3, 97)])
def test_same_bits_and_same_error_at_any_thread_count(instruction_set, rng, count, p):
    P = np.resize(random_spd(rng, min(count, 53), p, 3), (count, p, p))
    for name, call in EVERY.items():
        np.testing.assert_array_equal(call(P, n_jobs=1), call(P, n_jobs=3), name)
    P[count // 3 :] = 0
    for n_jobs in (1, 2, 7):
        with pytest.raises(ValueError, match=rf"P\[{count // 3}\]"):
            sk.logm(P, n_jobs=n_jobs)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_use_threads(rng):
    P = random_spd(rng, 5000, 4)
    expected = sk.logm(P, n_jobs=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        result = pool.apply_async(sk.logm, (P,), {"n_jobs": 2}).get(timeout=120)
    np.testing.assert_array_equal(result, expected)


def many(rng, count, p):
    return np.broadcast_to(random_spd(rng, (), p), (count, p, p))


def banded(p):
    return np.eye(p) + 0.5 ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))


LONG_CALLS = {
    "many pairs": lambda rng: (sk.riemann_distance, many(rng, 10**7, 30), np.eye(30)),
    "many means": lambda rng: (
        sk.riemann_mean,
        random_spd(rng, 1000, 4),
        np.broadcast_to(1.0, (10**6, 1000)),
    ),
    "one mean of large matrices": lambda rng: (
        sk.riemann_mean,
        np.stack([banded(1500), np.diag(np.geomspace(1, 1e9, 1500))]),
    ),
}


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_from_another_thread_stops_a_call_that_would_take_minutes(rng, name, n_jobs):
    """The other thread can send the signal only because the call has released the GIL."""
    call, *arguments = LONG_CALLS[name](rng)
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    start = time.monotonic()
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            call(*arguments, n_jobs=n_jobs)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
    assert time.monotonic() - start < 20  # The benchmarks measure how promptly.
