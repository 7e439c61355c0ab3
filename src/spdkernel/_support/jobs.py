"""How a call into the core may run: its threads, and who hears of its progress."""

from __future__ import annotations

import functools
import math
import numbers
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")


@functools.cache  # Reading them takes as long as thousands of matrices.
def container_limits(*files: str) -> tuple[int, ...]:
    """The positive numbers in these control-group files; none where there is no limit."""
    try:
        words = [word for file in files for word in (_CGROUP / file).read_text().split()]
    except OSError:
        return ()
    return tuple(map(int, words)) if all(word.isdigit() for word in words) else ()


def usable_cpus() -> int:
    """The least of the CPU affinity, the container's quota and OMP_NUM_THREADS."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()]
    quota = container_limits("cpu.max") or container_limits(
        "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"
    )
    if quota:
        limits.append(math.ceil(quota[0] / quota[1]))
    requested = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if requested.isdigit():
        limits.append(int(requested))
    return min((limit for limit in limits if limit), default=1)


class Jobs:
    """The core asks for `threads` only when the work is large, and calls `report` as it goes."""

    __slots__ = ("listener", "n_jobs")

    def __init__(self, n_jobs: int, listener: Callable[[float], None] | None = None) -> None:
        if (type(n_jobs) is not int and not isinstance(n_jobs, numbers.Integral)) or n_jobs == 0:
            raise ValueError(
                f"n_jobs must be a number of threads, or -1 for every usable CPU; got {n_jobs!r}"
            )
        self.n_jobs = n_jobs
        self.listener = listener

    def threads(self) -> int:
        if self.n_jobs > 0:
            return min(int(self.n_jobs), 1024)
        return max(1, usable_cpus() + 1 + int(self.n_jobs))

    def report(self, done: float) -> None:
        if self.listener is not None:
            self.listener(done)

    def part(self, begin: float, end: float) -> Jobs:
        """The same threads, for a step that is this stretch of the whole call."""
        return Jobs(self.n_jobs, lambda done: self.report(begin + done * (end - begin)))

    @contextmanager
    def shown(self, title: str) -> Iterator[Jobs]:
        """The same threads, with a progress bar."""
        from tqdm.auto import tqdm

        with tqdm(total=100, desc=title, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

            def advance(done: float) -> None:
                bar.update(max(0, int(100 * done) - bar.n))

            yield Jobs(self.n_jobs, advance)
            advance(1.0)
