import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

import spdkernel as sk
from spdkernel.__main__ import main
from tests.reference.inputs import matrix_error


def test_the_main_job(tmp_path):
    command = [sys.executable, "-m", "spdkernel", "--size", "5"]
    command += ["--output", tmp_path / "grid.npy", "--picture", tmp_path / "picture.png"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "29.3574 (305.555)" in finished.stdout
    assert "Best: harmonic mean, matrix kernel" in finished.stdout
    assert "predict:" not in finished.stderr
    model = sk.SPDRegressor("harmonic", "matrix").fit(*sk.datasets.load_rit_dupont())
    assert (
        matrix_error(np.load(tmp_path / "grid.npy")[2, 0, 4], model.predict([50, -128, 127]))
        < 1e-13
    )
    assert imread(tmp_path / "picture.png").std() > 0.05


def test_a_terminal_gets_a_progress_bar(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    main(["--size", "3", "--baseline"])
    printed = capsys.readouterr()
    assert "predict: 100%" in printed.err
    assert "17.84" in printed.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--size", "0"], "2"),
        (["--size", "100000"], "memory"),
        (["--output", "no/such.npy"], "No such"),
    ],
)
def test_bad_options_end_with_a_message(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=message):
        main(arguments)
