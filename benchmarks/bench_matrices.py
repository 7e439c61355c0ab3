"""Matrix functions, pack and unpack."""

import numpy as np
from pyriemann.geometry import base as pyriemann

import spdkernel as sk
from spdkernel import _core
from tests.reference import matrices as reference

from .harness import Case, Rival, fastest, instruction_set
from .matrix_rivals import EXP, LOG, POWER, jax_funm, numba_funm, stack, with_jax, with_numba

PEERS = "best of JAX, Numba, pyRiemann"
COUNTS = {1: 10**6, 2: 10**6, 3: 10**6, 4: 300_000, 7: 90_000, 24: 4000, 64: 300, 128: 32}

# Ours, the function of a number, the same for JAX and Numba, and pyRiemann's.
FUNCTIONS = {
    "logm": (sk.logm, np.log, (LOG, 0.0), pyriemann.logm),
    "expm": (sk.expm, np.exp, (EXP, 0.0), pyriemann.expm),
    "sqrtm": (sk.sqrtm, np.sqrt, (POWER, 0.5), pyriemann.sqrtm),
    "invsqrtm": (sk.invsqrtm, lambda s: 1 / np.sqrt(s), (POWER, -0.5), pyriemann.invsqrtm),
    "powm": (
        lambda P: sk.powm(P, 0.3),
        lambda s: s**0.3,
        (POWER, 0.3),
        lambda P: pyriemann.powm(P, 0.3),
    ),
    "funm": (lambda P: sk.funm(P, np.log), np.log, (LOG, 0.0), pyriemann.logm),
}


def target(name, p):
    """The least gain on NumPy that the project asks of a stack of matrices."""
    if name == "logm" and _core.instruction_set == "avx512" and p in (2, 3, 7, 24):
        return {2: 90, 3: 90, 7: 18, 24: 13}[p]
    return {1: 2, 2: 20, 3: 30}.get(p, 4 if p <= 8 else 2)


def function_case(name, count, p):
    ours, scalar, recipe, theirs = FUNCTIONS[name]
    P, part = stack(count, p)
    some, share = P[:part], part / count
    peers = [
        with_jax(lambda P: jax_funm(P, *recipe), some),
        with_numba(numba_funm, some, *recipe),
        lambda: theirs(some),
    ]
    rivals = [
        Rival(
            "NumPy",
            lambda: reference.funm(some, scalar),
            target(name, p) if count > 1 else 2,
            share,
        ),
        Rival(PEERS, fastest(peers), 2, share),
    ]
    solver = ", by Eigen's solver" if count == 1 else ""
    return Case(f"{name}, {count:,} of {p}×{p}{solver}", lambda: ours(P), rivals)


def variant_cases():
    P, part = stack(10**6, 3)

    def case(label, given, call=sk.logm):
        def numpy():
            return reference.funm(given[:part].astype(float, copy=False), np.log)

        rival = Rival("NumPy", numpy, share=part / len(given))
        return Case(f"logm, {len(given):,} of 3×3, {label}", lambda: call(given), [rival])

    def without_avx2(P):
        with instruction_set("baseline"):
            return sk.logm(P)

    yield Case(
        "is_spd, 1,000,000 of 3×3",
        lambda: sk.is_spd(P),
        [Rival("NumPy cholesky", lambda: np.linalg.cholesky(P[:part]), 2, part / len(P), False)],
    )
    yield case("float32", P.astype(np.float32))
    yield case("strided", P[::-2].mT)
    yield case("one thread", P, lambda P: sk.logm(P, n_jobs=1))
    yield case("baseline instructions", P, without_avx2)


def mixed_units_case(count, p):
    """NumPy's result is not compared: it has lost the small eigenvalues."""
    units = np.resize([1e-5, 1e-11, 1e-13], p)
    P = stack(count, p)[0] * np.outer(units, units)
    rival = Rival("NumPy, which is wrong", lambda: reference.funm(P, np.abs), compared=False)
    return Case(f"logm, {count:,} of {p}×{p}, variances 1e16 apart", lambda: sk.logm(P), [rival])


def packing_cases(count, p):
    P = stack(count, p)[0]
    rows, columns = np.triu_indices(p)
    kept, source = rows * p + columns, np.empty((p, p), int)
    source[rows, columns] = source[columns, rows] = np.arange(len(rows))
    v = sk.pack(P, "upper")
    take = Rival("NumPy take, unchecked", lambda: P.reshape(count, -1).take(kept, axis=1), 2)
    yield Case(f"pack, {count:,} of {p}×{p}", lambda: sk.pack(P, "upper"), [take])
    take = Rival("NumPy take", lambda: v.take(source, axis=1), 2)
    yield Case(f"unpack, {count:,} of {p}×{p}", lambda: sk.unpack(v, "upper"), [take])


def cases():
    for p, count in COUNTS.items():
        for name in FUNCTIONS if p in (3, 7) else ["logm"]:
            yield function_case(name, count, p)
    yield function_case("logm", 5000, 3)
    for p in (3, 24, 128, 600):
        yield function_case("logm", 1, p)
    yield from variant_cases()
    yield mixed_units_case(500, 24)
    yield mixed_units_case(1, 300)
    yield from packing_cases(10**6, 3)
    yield from packing_cases(5000, 40)
