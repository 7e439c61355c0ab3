from collections.abc import Callable

from .._support.arrays import Floats
from .._support.jobs import Jobs

Recipe = tuple[str, *tuple[float, ...]] | Callable[[Floats, Floats], Floats]

def gram_matrix(recipe: Recipe, x: Floats, y: Floats, out: Floats, jobs: Jobs, /) -> None: ...
def gram_triangle(recipe: Recipe, x: Floats, out: Floats, jobs: Jobs, /) -> None: ...
def evaluate(
    recipe: Recipe, x: Floats, a: Floats, y: Floats, out: Floats, jobs: Jobs, /
) -> None: ...
def inner_product(
    recipe: Recipe, x: Floats, a: Floats, y: Floats, b: Floats, jobs: Jobs, /
) -> float: ...
def squared_norm(
    recipe: Recipe, x: Floats, a: Floats, jobs: Jobs, /
) -> tuple[float, float, float]: ...
def compare(
    recipe: Recipe, x: Floats, a: Floats, y: Floats, b: Floats, jobs: Jobs, /
) -> tuple[tuple[float, float, float], tuple[float, float, float], float]: ...
def permuted_mmd2(
    recipe: Recipe, pooled: Floats, first: int, seed: int, out: Floats, jobs: Jobs, /
) -> float: ...
def permuted_sums(
    pooled: Floats, first: int, seed: int, begin: int, out: Floats, jobs: Jobs, /
) -> None: ...
