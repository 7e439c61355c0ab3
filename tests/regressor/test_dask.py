import os
import pickle

import dask.array as da
import numpy as np
import pytest
import zarr
from distributed import Client, LocalCluster

import spdkernel as sk
from spdkernel._regressor.lazy import _Task
from spdkernel._support import jobs as _jobs
from tests.reference.inputs import matrix_error

X, P = sk.datasets.load_rit_dupont()
Q = np.random.default_rng(0).uniform(-60, 60, (50, 6, 3))


@pytest.fixture
def model():
    return sk.SPDRegressor("harmonic", "matrix", 300.0).fit(X, P)


def test_predict_is_lazy_and_chunk_for_chunk(model):
    expected = model.predict(Q)
    lazy = model.predict(da.from_array(Q, chunks=(20, 4, 2)))
    assert lazy.chunks == ((20, 20, 10), (4, 2), (3,), (3,))
    model.fit(X, 2 * P)
    assert np.array_equal(lazy.compute(), expected)
    model.predict(da.full((10**9, 3), np.nan, chunks=(10**8, 3)))  # Nothing is computed yet.


def test_one_predictor_and_one_query(model):
    flat = sk.SPDRegressor().fit(X[:, 0], P)
    assert np.array_equal(
        flat.predict(da.arange(7.0, chunks=4)).compute(), flat.predict(np.arange(7.0))
    )
    assert np.array_equal(model.predict(da.from_array(X[0])).compute(), model.predict(X[0]))


def test_bad_input(model):
    with pytest.raises(ValueError, match=r"Q must have shape \(..., 3\)"):
        model.predict(da.zeros((5, 2)))
    with pytest.raises(ValueError, match="out cannot be used with Dask"):
        model.predict(da.zeros((5, 3)), out=np.empty((5, 3, 3)))
    with pytest.raises(ValueError, match="is NaN"):
        model.predict(da.full((5, 3), np.nan)).compute()


def watch_threads():
    """Makes a worker record how many threads each large call takes."""
    original, _jobs.taken = _jobs.Jobs.threads, []
    _jobs.Jobs.threads = lambda jobs: _jobs.taken.append(original(jobs)) or _jobs.taken[-1]
    os.environ.pop("OMP_NUM_THREADS", None)


def threads_taken():
    return _jobs.taken


def test_a_cluster_writes_a_grid_to_zarr(model, tmp_path):
    axes = [np.linspace(0, 100, 12), np.linspace(-80, 80, 500), np.linspace(-80, 80, 128)]
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "scheduler_port": 0}
    with (
        LocalCluster(
            **options, dashboard_address="127.0.0.1:0", local_directory=tmp_path
        ) as cluster,
        Client(cluster) as client,
    ):
        client.run(watch_threads)
        model.predict_grid(da.from_array(axes[0], chunks=2), *axes[1:]).to_zarr(tmp_path / "grid")
        scattered = model.predict(da.from_array(Q, chunks=10)).compute()
        taken = client.run(threads_taken)
    assert len(taken) == 2
    assert {count for counts in taken.values() for count in counts} == {1}
    assert matrix_error(scattered, model.predict(Q)) < 1e-13
    assert matrix_error(zarr.open(tmp_path / "grid")[:], model.predict_grid(*axes)) < 1e-13


def test_default_chunks_give_results_that_fit_in_memory(model):
    axis = da.linspace(0, 100, 1024)
    grid = model.predict_grid(axis, axis, axis, dtype=np.float32, order="upper")
    assert grid.shape == (1024, 1024, 1024, 6)
    assert np.prod(grid.chunksize) * 4 <= 2**27
    assert np.prod(model.predict(da.zeros((10**8, 3))).chunksize) * 8 <= 2**27


def test_a_process_rebuilds_the_model_once(model):
    task = _Task(model, (3, 3), float, None)
    assert pickle.loads(pickle.dumps(task)) is pickle.loads(pickle.dumps(task))
    lazy = model.predict(da.from_array(Q, chunks=10))
    assert (
        matrix_error(lazy.compute(scheduler="processes", num_workers=1), model.predict(Q)) < 1e-13
    )


def test_a_masked_dask_array_is_refused(model):
    with pytest.raises(ValueError, match="is masked"):
        model.predict(da.ma.masked_greater(da.from_array(Q), 0)).compute()
