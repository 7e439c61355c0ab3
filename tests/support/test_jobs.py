"""How many threads and how much memory a call may use."""

import os

import joblib
import numpy as np
import pytest

from spdkernel._support import jobs
from spdkernel._support.arrays import allocate
from spdkernel._support.jobs import Jobs


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """64 CPUs, and a function that lays out control groups."""
    monkeypatch.setattr(jobs, "_ROOT", tmp_path)
    monkeypatch.setattr(jobs, "_cgroup_limits", jobs._cgroup_limits.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)

    def lay_out(membership, files):
        files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
        for name, text in {**files, "proc/self/cgroup": membership}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return lay_out


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("", {}, 64),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/job/step", {"job/step/cpu.max": "200000 100000"}, 2),
        ("0::/job/step", {"job/cpu.max": "400000 100000", "job/step/cpu.max": "max 100000"}, 4),
        ("0::/job/step", {"job/cpu.max": "1 1", "job/step/cpu.max": "800000 100000"}, 1),
        ("0::/job", {"other/cpu.max": "100000 100000"}, 64),
        ("2:cpu,cpuacct:/", version_1("cpu", "-1"), 64),
        ("3:cpuset:/a\n2:cpu,cpuacct:/job\n0::/", version_1("cpu/job", "500000"), 5),
        ("2:cpu:/docker/seen-as-the-root", version_1("cpu", "50000"), 1),
    ],
)
def test_control_groups_limit_the_threads(machine, membership, files, expected):
    machine(membership, files)
    assert Jobs(-1).threads() == expected


@pytest.mark.skipif(os.name == "nt", reason="Windows has no control groups")
@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")],
)
def test_control_groups_limit_a_result(machine, membership, file):
    machine(membership, {file: "500000000"})
    assert allocate((10**8,), np.float32).nbytes == 4 * 10**8
    with pytest.raises(MemoryError, match=r"needs 0\.8 GB, and there are 0\.5 GB"):
        allocate((10**8,))


@pytest.mark.usefixtures("machine")
@pytest.mark.parametrize(("value", "expected"), [("3,2", 3), ("0", 64), ("", 64)])
def test_omp_num_threads(monkeypatch, value, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert Jobs(-1).threads() == expected


@pytest.mark.usefixtures("machine")
def test_a_callback_keeps_to_the_threads_of_its_call():
    with Jobs(1).confining():
        assert (Jobs(-1).threads(), Jobs(4).threads()) == (1, 4)
        with Jobs(-1).confining():
            assert Jobs(-1).threads() == 1
    assert Jobs(-1).threads() == 64


@pytest.mark.usefixtures("machine")
def test_none_is_as_in_scikit_learn():
    assert Jobs(None).threads() == 1
    with joblib.parallel_config("threading", n_jobs=3):
        assert Jobs(None).threads() == 3
