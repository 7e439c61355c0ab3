"""Matrix functions, pack and unpack."""

import numpy as np
from pyriemann.geometry import base as pyriemann

import spdkernel as sk
from tests.reference import matrices as reference

from .harness import Case, Rival, fastest, instruction_set
from .matrix_rivals import EXP, LOG, POWER, jax_funm, numba_funm, stack, with_jax, with_numba

PEERS = "best of JAX, Numba, pyRiemann"
COUNTS = {1: 10**6, 2: 10**6, 3: 10**6, 4: 300_000, 8: 70_000, 21: 5000, 64: 300, 128: 8}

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


def target(p):
    """The least gain on NumPy that the project asks of a stack of matrices."""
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
        Rival("NumPy", lambda: reference.funm(some, scalar), target(p) if count > 1 else 2, share),
        Rival(PEERS, fastest(peers), 2, share),
    ]
    return Case(f"{name}, {count:,} of {p}×{p}", lambda: ours(P), rivals)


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

    yield case("float32", P.astype(np.float32))
    yield case("strided", P[::-2].mT)
    yield case("one thread", P, lambda P: sk.logm(P, n_jobs=1))
    yield case("baseline instructions", P, without_avx2)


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
        for name in FUNCTIONS if p in (2, 3, 8, 128) else ["logm"]:
            yield function_case(name, count, p)
    yield function_case("logm", 5000, 3)
    for p in (3, 21, 128, 600):
        yield function_case("logm", 1, p)
    yield from variant_cases()
    yield from packing_cases(10**6, 3)
    yield from packing_cases(5000, 40)
