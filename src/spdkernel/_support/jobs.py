"""How a call into the core may run: its threads, and who hears of its progress."""

from __future__ import annotations

import ctypes
import functools
import math
import numbers
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_ROOT = Path("/")

# While a user's callback runs, the threads of the call that it serves.
_outer_threads = ContextVar("outer_threads", default=sys.maxsize)


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""


@functools.cache  # Reading them takes as long as thousands of matrices.
def _cgroup_limits(controller: str, *files: str) -> tuple[tuple[int, ...], ...]:
    """The numbers in these files, for this process's control group and each one above it.

    Version 2 of control groups has one tree, whose controller is "". A group with no limit says
    "max" or -1, and is left out.
    """
    limits = []
    for line in _read(_ROOT / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            for group in own, *own.parents:
                folder = _ROOT / "sys/fs/cgroup" / controller / group
                words = [word for file in files for word in _read(folder / file).split()]
                if words and all(word.isdigit() for word in words):
                    limits.append(tuple(map(int, words)))
    return tuple(limits)


def usable_memory() -> int:
    """In bytes: the least of the physical memory and the control groups' limits."""
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # A MEMORYSTATUSEX: its own size, then the memory's.
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[1])
    limits = _cgroup_limits("", "memory.max") + _cgroup_limits("memory", "memory.limit_in_bytes")
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *(limit for (limit,) in limits)])


def usable_cpus() -> int:
    """The least of the CPU affinity, the control groups' quotas and OMP_NUM_THREADS."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()]
    quotas = _cgroup_limits("", "cpu.max")
    quotas += _cgroup_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    limits += [math.ceil(quota / period) for quota, period in quotas]
    requested = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if requested.isdigit():
        limits.append(int(requested))
    return min((limit for limit in limits if limit), default=1)


class Jobs:
    """The core asks for `threads` only when the work is large, and calls `report` as it goes."""

    __slots__ = ("listener", "n_jobs")

    def __init__(self, n_jobs: int | None, listener: Callable[[float], None] | None = None) -> None:
        if n_jobs is None:  # As in scikit-learn: 1, unless `joblib.parallel_config` says otherwise.
            joblib = sys.modules.get("joblib")
            n_jobs = int(joblib.effective_n_jobs(None)) if joblib else 1
        if (type(n_jobs) is not int and not isinstance(n_jobs, numbers.Integral)) or n_jobs == 0:
            raise ValueError(
                f"n_jobs must be a number of threads, or -1 for every usable CPU; got {n_jobs!r}"
            )
        self.n_jobs: int = n_jobs
        self.listener = listener

    def threads(self) -> int:
        if self.n_jobs > 0:
            return min(int(self.n_jobs), 1024)
        return min(max(1, usable_cpus() + 1 + int(self.n_jobs)), _outer_threads.get())

    @contextmanager
    def confining(self) -> Iterator[None]:
        """Surrounds a user's callback: calls that it makes by default get no more threads."""
        token = _outer_threads.set(self.threads())
        try:
            yield
        finally:
            _outer_threads.reset(token)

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
