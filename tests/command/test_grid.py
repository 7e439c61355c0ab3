import shutil
import warnings

import numpy as np
import pytest
import xarray as xr

import spdkernel as sk
from spdkernel import color
from spdkernel._command.gamut import PRIMARIES, Gamut
from spdkernel._command.grid import SUFFIXES, Grid
from spdkernel._support.files import require_writable

with warnings.catch_warnings(action="ignore"):
    import colour

SPACES = dict(
    zip(PRIMARIES, ["sRGB", "Display P3", "Adobe RGB (1998)", "ITU-R BT.2020"], strict=True)
)


@pytest.fixture(scope="module")
def field():
    return sk.SPDRegressor(baseline=color.ciede2000_metric).fit(*sk.datasets.load_rit_dupont())


def write(path, field, size=5, gamut="srgb", dtype="float32", order="upper"):
    grid = Grid.spanning(size, gamut, dtype, order)
    grid.write(path, grid.pieces(field), "a model")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("name", PRIMARIES)
def test_gamuts_agree_with_colour_science(name):
    space = colour.RGB_COLOURSPACES[SPACES[name]]
    to_xyz = colour.normalised_primary_matrix(space.primaries, space.whitepoint)
    rgb = np.random.default_rng(0).uniform(-0.2, 1.1, (5000, 3))
    rgb[:8] = np.indices((2, 2, 2)).reshape(3, -1).T
    lab, inside = colour.XYZ_to_Lab(rgb @ to_xyz.T), ((rgb >= 0) & (rgb <= 1)).all(axis=1)
    np.testing.assert_equal(Gamut(name).contains(*lab.T), inside)
    extremes = lab[inside].min(axis=0), lab[inside].max(axis=0)
    margins = (Gamut(name).bounds() - extremes) * [[-1], [1]]
    assert -1e-6 < margins.min() <= margins.max() < 1


@pytest.mark.parametrize("size", [1, 6])
def test_npy_holds_whole_matrices_over_all_of_cielab(tmp_path, field, size):
    write(tmp_path / "g.npy", field, size, None, "float64", None)
    axes = np.linspace([0, -128, -128], [100, 127, 127], size).T
    expected = field.predict(np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1))
    np.testing.assert_allclose(np.load(tmp_path / "g.npy"), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("band_bytes", [400, 10_000])
def test_npz_and_zarr_describe_themselves(tmp_path, monkeypatch, field, band_bytes):
    monkeypatch.setattr("spdkernel._command.grid._BAND_BYTES", band_bytes)
    write(tmp_path / "g.npz", field, 7, order="diagonal")
    write(tmp_path / "g.zarr", field, 7, order="diagonal")
    store = xr.open_zarr(tmp_path / "g.zarr", chunks=None)
    assert store.attrs == {"order": "diagonal", "gamut": "srgb", "model": "a model"}
    assert store.matrices.dtype == np.float32
    lab = np.stack(np.meshgrid(store.L, store.a, store.b, indexing="ij"), axis=-1)
    expected = field.predict(lab)
    np.testing.assert_allclose(sk.unpack(store.matrices.values, store.order), expected, atol=1e-4)
    np.testing.assert_allclose(store.matrices.sel(entry="g23"), expected[..., 1, 2], atol=1e-4)
    np.testing.assert_equal(store.in_gamut.values, Gamut("srgb").contains(*np.moveaxis(lab, -1, 0)))
    assert store.in_gamut.any()
    with np.load(tmp_path / "g.npz") as archive:
        assert {name: archive[name] for name in store.attrs} == store.attrs
        for name in store.variables:
            np.testing.assert_equal(archive[name], store[name].values)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_the_earlier_grid_stays_until_the_new_one_is_whole(tmp_path, field, suffix, failure):
    write(path := tmp_path / f"g{suffix}", field)
    earlier, grid = contents(tmp_path), Grid.spanning(4, None, "float64", "upper")

    def pieces():
        yield np.zeros((1, 4, 4, 6))
        raise failure

    with pytest.raises(failure):
        grid.write(path, pieces(), "")
    assert contents(tmp_path) == earlier

    write(path, field, 3)
    replaced = contents(tmp_path)
    shutil.rmtree(tmp_path)
    tmp_path.mkdir()
    write(path, field, 3)
    assert replaced == contents(tmp_path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_write_that_the_system_refuses_leaves_nothing(tmp_path, field, suffix):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write(tmp_path / f"g{suffix}", field, 40)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not contents(tmp_path)


def test_a_folder_that_is_no_store_is_never_replaced(tmp_path):
    (tmp_path / "mine.zarr").mkdir()
    with pytest.raises(ValueError, match="not an earlier result"):
        require_writable(tmp_path / "mine.zarr")
