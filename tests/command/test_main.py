import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import spdkernel as sk
from spdkernel import color, tables
from spdkernel.__main__ import main
from spdkernel._command.reports import outside
from tools.example_tables import panel

LAB, TOLERANCES = ["L", "a", "b"], ["dL", "dC", "dH"]
ENTRIES = ["g11", "g12", "g13", "g22", "g23", "g33"]


@pytest.fixture(autouse=True)
def _examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables.write_examples("ex")


@pytest.fixture
def run(capsys):
    def run(line):
        main(shlex.split(line))
        return capsys.readouterr()

    return run


def save(path, X, P, **more):
    pd.DataFrame(np.c_[X, sk.pack(P, "upper")], columns=LAB + ENTRIES).assign(**more).to_csv(path)


def held_out(printed, row):
    """The row's held-out losses, one for each baseline."""
    line = next(line for line in printed.splitlines() if line.startswith(row))
    return [float(number) for number in re.findall(r" (\d+\.\d\d)(?: |$)", line)]


def test_the_main_job():
    command = [sys.executable, "-m", "spdkernel", "--size", "5", "--output", "grid.npy"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "29.3574 (305.555)" in finished.stdout
    assert held_out(finished.stdout, "plain CIEDE2000") == [23.93]
    assert "Best: Gaussian process, baseline ciede2000" in finished.stdout
    assert "predict:" not in finished.stderr
    X, P = sk.datasets.load_rit_dupont()
    model = sk.SPDGaussianProcess(baseline=color.ciede2000_metric).fit(X, P)
    assert sk.riemann_distance(np.load("grid.npy")[2, 0, 4], model.predict([50, -128, 127])) < 1e-4
    assert imread("ellipses.png").std() > 0.05


def test_held_out_colours_are_hidden_from_the_tuning_with_their_replicates(run):
    X, P = (each[:6] for each in sk.datasets.load_rit_dupont())
    save("twice.csv", X.repeat(2, axis=0), P.repeat(2, axis=0))
    printed = run("twice.csv --baseline none --no-picture").out
    model, loss = sk.SPDRegressor("harmonic", "isotropic"), 0
    for k in range(6):
        loss -= 2 * model.fit(np.delete(X, k, 0), np.delete(P, k, 0)).score(X[k], P[k])
    assert held_out(printed, "harmonic mean, isotropic") == [pytest.approx(loss, abs=0.02)]
    assert "baseline none" in printed.split("Best:")[1]


def test_the_formula_is_chosen_when_nothing_beats_it(run):
    X = sk.datasets.load_rit_dupont()[0][:4]
    B = color.cmc_metric(X)
    save("t.csv", X, B * np.exp([0.3, -0.3, 0.3, -0.3])[:, None, None])
    printed = run("t.csv --baseline cmc --standards t.csv --report r.csv --no-picture").out
    assert "Best: plain CMC" in printed
    expected = color.Ellipsoids(X, B).tolerances()
    np.testing.assert_allclose(pd.read_csv("r.csv")[TOLERANCES], expected, atol=6e-4)


def test_the_formula_is_dropped_only_on_good_evidence(run):
    pd.read_csv("ex/verdicts.csv", skiprows=1)[:15].to_csv("few.csv")
    run("few.csv --standards ex/standards.csv --report r.csv --no-picture")
    assert pd.read_csv("r.csv")["dC"].iloc[-1] > 2.5  # A vivid red: truly 4.7, and 1.1 by CIELAB.

    pairs = pd.read_csv("ex/pairs.csv", skiprows=1)
    lengths = np.linalg.norm(pairs.to_numpy()[:, :3] - pairs.to_numpy()[:, 3:6], axis=1)
    pairs.assign(dV=lengths * np.random.default_rng(0).lognormal(0, 0.05, 120)).to_csv("lab.csv")
    assert "Best: Gaussian process, baseline none" in run("lab.csv --no-picture").out


@pytest.mark.parametrize("kind", ["ellipsoids", "pairs", "verdicts"])
def test_each_kind_of_table_gives_the_simulated_panels_tolerances(run, kind):
    run(f"ex/{kind}.csv --baseline --standards ex/standards.csv --report r.xlsx --picture p.png")
    report = pd.read_excel("r.xlsx")
    assert list(report.columns[:7]) == ["name", *LAB, *TOLERANCES]
    assert report["outside_data"][[1, 2, 5]].tolist() == [False, False, True]
    lab = report[LAB].to_numpy()
    truth, found = color.Ellipsoids(lab, panel(lab)).tolerances(), report[TOLERANCES].to_numpy()
    low, high = (report[[f"{d}_{end}" for d in TOLERANCES]].to_numpy() for end in ("low", "high"))
    assert np.abs(np.log(found / truth))[:5].mean() < 0.13
    assert ((low < found) & (found < high)).all()
    assert ((low < truth) & (truth < high)).mean() > 0.7
    assert imread("p.png").std() > 0.05


def test_a_mistyped_pair_is_named_and_changes_nothing(run):
    pairs = pd.read_csv("ex/pairs.csv", skiprows=1)
    pairs.drop(7).to_csv("without.csv")
    pairs.loc[7, "dV"] *= 100
    pairs.to_csv("with.csv")
    for name in "without", "with":
        printed = run(f"{name}.csv --standards ex/standards.csv --report {name}.xlsx --no-picture")
    assert f"mistyped, 1 in all:\n  ({pairs.L1[7]:g}, " in printed.out
    pd.testing.assert_frame_equal(pd.read_excel("with.xlsx"), pd.read_excel("without.xlsx"))


def test_a_rating_scale_needs_its_limit(run):
    pairs = pd.read_csv("ex/pairs.csv", skiprows=1)
    pairs.assign(dV=25 * pairs.dV).to_csv("rated.csv")
    with pytest.raises(SystemExit, match="just tolerated with --visual"):
        run("rated.csv")
    rated, plain = (
        run(f"{line} --baseline --no-picture").out.split("\n", 1)[1]
        for line in ("rated.csv --visual 25", "ex/pairs.csv")
    )
    assert rated == plain


def test_a_history_of_few_rejections_by_cmc_gives_its_tolerances(run, rng):
    standards = rng.uniform([25, -40, -40], [85, 40, 40], (300, 3))
    batches = standards + rng.normal(0, 0.45, standards.shape)
    history = pd.DataFrame(np.c_[standards, batches], columns=["L1", "a1", "b1", "L2", "a2", "b2"])
    accepted = color.segment_length(color.cmc_metric, standards, batches) < 1
    history.assign(verdict=accepted).to_csv("t.csv")
    run("t.csv --standards ex/standards.csv --report r.csv --no-picture")
    report = pd.read_csv("r.csv")
    truth = color.Ellipsoids(report[LAB], color.cmc_metric(report[LAB])).tolerances()
    np.testing.assert_allclose(report[TOLERANCES], truth, rtol=0.25)


def test_a_batch_on_either_side_of_a_reported_tolerance(run):
    Path("s.csv").write_text("name,L,a,b\n=Red,50,20,0", "utf-8")
    common = "ex/pairs.csv --baseline --no-picture --standards s.csv"
    run(f"{common} --report s.xlsx")
    steps = np.diag(pd.read_excel("s.xlsx")[TOLERANCES].iloc[0])  # At hue 0, C is a and H is b.
    batches = pd.DataFrame(np.r_[0.98 * steps, -1.02 * steps] + [50, 20, 0], columns=LAB)
    batches.assign(standard="=Red").to_csv("b.csv")
    run(f"{common} --judge b.csv --report r.xlsx")
    report = pd.read_excel("r.xlsx")
    np.testing.assert_allclose(report["distance"], [0.98] * 3 + [1.02] * 3, atol=2e-3)
    assert report["verdict"].tolist() == ["pass"] * 3 + ["fail"] * 3
    assert report["blame"].tolist() == TOLERANCES * 2
    assert set(report["standard"]) == {"=Red"}
    assert run(f"{common} --judge b.csv --visual 1.5").out.count(" pass ") == 6
    assert sorted(path.name for path in Path().iterdir()) == [
        "b.csv",
        "ex",
        "r.xlsx",
        "s.csv",
        "s.xlsx",
    ]


def test_outside_means_not_surrounded_by_data():
    square = np.array([[50.0, a, b] for a in (0, 30) for b in (0, 30)])
    measured = np.r_[square, square + np.array([0, 120, 0])]
    queries = [50, 15, 15], [54, 15, 15], [57, 15, 15], [50, -7, 15], [50, 75, 15], [50, 33, 30]
    assert outside(measured, np.array(queries, float)) == [False, False, True, True, True, False]


def test_a_terminal_gets_a_progress_bar(run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "predict: 100%" in run("ex/pairs.csv --size 3 --baseline --no-picture").err


def test_an_interrupted_picture_leaves_the_earlier_one(run, monkeypatch):
    def savefig(self, path, **options):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Figure, "savefig", savefig)
    Path("ellipses.png").write_bytes(b"earlier")
    with pytest.raises(SystemExit, match="130"):
        run("ex/pairs.csv --baseline")
    assert Path("ellipses.png").read_bytes() == b"earlier"
    assert len(list(Path().iterdir())) == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--size 0", "from 1 to 2048"),
        ("--size 100000", "from 1 to 2048"),
        ("--output g.cube", "must end in one of .npy, .npz, .zarr"),
        ("--picture p.cube", "must end in one of .png"),
        ("--picture ex", "not an earlier result"),
        ("--output no/g.npy", "the folder no does not exist"),
        ("--output g.zarr --size 512", "needs 6,577 MB, and 1,000 MB are free"),
        ("--report r.csv", "needs --standards or --judge"),
        ("--judge ex/batches.csv --report ex/../ex/batches.csv", "would overwrite the input"),
        ("no.csv", "no.csv: No such file"),
        ("ex/batches.csv", "batches.csv, row 2: ellipsoids need the columns"),
        ("--judge ex/standards.csv", "standards.csv, row 2: the column L1 is missing"),
        ("ex/verdicts.csv --visual 2", "only for a table of judged pairs"),
        ("--encoding klingon", "not a known encoding"),
        ("--examples ex", "ex: "),
    ],
)
def test_what_cannot_work_is_refused_before_the_fit(line, message, capsys, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(SystemExit) as caught:
        main(shlex.split(line))
    printed = capsys.readouterr()
    assert message in f"{printed.err}{caught.value}"
    assert not printed.out
    assert [path.name for path in Path().iterdir()] == ["ex"]
