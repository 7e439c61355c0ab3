import csv
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from spdkernel import datasets, tables

EXAMPLES = Path(tables.__file__).parent / "examples"
READERS = {
    **dict.fromkeys(["ellipsoids", "semi_axes", "pairs", "verdicts"], tables.read_table),
    "standards": tables.read_standards,
    "batches": tables.read_batches,
}
ELLIPSOID = "L,a,b,g11,g12,g13,g22,g23,g33"
PAIR = "L1,a1,b1,L2,a2,b2"


def read(tmp_path, text, reader=tables.read_table, **options):
    (path := tmp_path / "t.csv").write_text(text, "utf-8")
    return reader(path, **options)


def assert_same(found, expected):
    assert type(found) is type(expected)
    np.testing.assert_equal(tuple(found), tuple(expected))


def saved_at_random(frame, rng, folder):
    """The frame's file, and the row in it of each of the frame's rows."""

    def maybe():
        return rng.random() < 0.5

    frame = frame[rng.permutation(frame.columns)].copy()
    style = rng.choice([str.upper, str.lower, " {} ".format, lambda name: name.replace("_", " ")])
    frame.columns = [
        style(re.sub(r"^([Lab])(\d?)$", rng.choice([r"\1\2", r"\1*\2", r"\1\2*"]), name))
        for name in frame.columns
    ]
    if maybe():
        frame.insert(rng.integers(frame.shape[1]), "Remarks", 'é, "matt"; 3.5\nsecond line')
    if maybe():
        frame.insert(0, "", range(len(frame)))
    rows = [["Panel 7; 2.5% in L*, a*, b*"], []] if maybe() else []
    rows.append(list(frame.columns))
    numbers = []
    for row in frame.to_numpy(object).tolist():
        rows += [[""] * rng.choice([0, len(row)])] * (rng.random() < 0.2)
        rows.append(row)
        numbers.append(len(rows))
    if (separator := rng.choice([",", ";", "\t", "xlsx"])) == "xlsx":
        workbook = openpyxl.Workbook()
        workbook.active.append(["Notes"])
        sheet = workbook.create_sheet("data")
        for row in rows:
            sheet.append(row)
        workbook.save(path := folder / "t.xlsx")
        return path, numbers
    if maybe():
        rows = [[str(x).replace(".", ",") if type(x) is float else x for x in row] for row in rows]
    path = folder / "t.csv"
    with path.open("w", encoding=rng.choice(["utf-8", "utf-8-sig"]), newline="") as file:
        quoting = csv.QUOTE_ALL if maybe() else csv.QUOTE_MINIMAL
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(rows)
    return path, numbers


@pytest.mark.parametrize("kind", READERS)
def test_any_way_of_saving_gives_the_same_table(kind, tmp_path):
    frame = pd.read_csv(EXAMPLES / f"{kind}.csv", skiprows=1)[:8]
    expected = read(tmp_path, frame.to_csv(index=False), READERS[kind])
    for seed in range(25):
        path, _ = saved_at_random(frame, np.random.default_rng(seed), tmp_path)
        assert_same(READERS[kind](path), expected)


@pytest.mark.parametrize("kind", READERS)
def test_any_spoiled_number_is_named_by_its_row(kind, tmp_path):
    clean = pd.read_csv(EXAMPLES / f"{kind}.csv", skiprows=1)[:6]
    for seed in range(15):
        rng = np.random.default_rng(seed)
        frame, row = clean.astype(object), rng.integers(len(clean))
        column = rng.choice(clean.select_dtypes("number").columns)
        frame.loc[row, column] = str(rng.choice(["", "n/a", "NaN", "inf", "#DIV/0!", "1.2.3"]))
        path, numbers = saved_at_random(frame, rng, tmp_path)
        with pytest.raises(ValueError, match=rf"t\.\w+,.* row {numbers[row]}, column") as caught:
            READERS[kind](path)
        heading = re.search(r"column \d+ \((.*?)\)", str(caught.value))[1]
        assert heading.lower().replace("*", "").replace(" ", "_") == column.lower()


def test_the_values_of_each_kind(tmp_path):
    found = read(
        tmp_path,
        f"{ELLIPSOID},source\n50,1,−2,10,1,2,20,3,30,Lab A\n" + "9," * 3 + "1,0,0,1,0,1,lab  a",
    )
    np.testing.assert_equal(found.lab[0], [50, 1, -2])
    np.testing.assert_equal(found.matrices[0], [[10, 1, 2], [1, 20, 3], [2, 3, 30]])
    assert found.sources == ["Lab A", "Lab A"]

    found = read(tmp_path, "L*,a*,b*,Semi-major axis,Minor,semi L,θ (°)\n50,0,0,2,1,0.5,45")
    expected = [[4, 0, 0], [0, 5 / 8, -3 / 8], [0, -3 / 8, 5 / 8]]
    np.testing.assert_allclose(found.matrices[0], expected, atol=1e-15)

    found = read(tmp_path, f"{PAIR},ΔV,sample_weight,weight\n50,1,2,51,3,4,1.5,9,1200")
    assert_same(found, tables.PairTable([[50, 1, 2]], [[51, 3, 4]], [1.5], [9]))

    words = "Pass", "REJECTED", "yes", "False", "1", "0", "0.25"
    found = read(tmp_path, f"{PAIR},Pass/Fail\n" + "".join(f"50,1,2,51,3,4,{w}\n" for w in words))
    assert found.accepted.tolist() == [1, 0, 1, 0, 1, 0, 0.25]


def test_the_built_in_table_is_one_too():
    path = Path(datasets.__file__).parent / "rit_dupont_ellipsoids.csv"
    assert_same(tables.read_table(path), tables.EllipsoidTable(*datasets.load_rit_dupont()))


@pytest.mark.parametrize(
    "text",
    [
        "L* std,a* std,b* std,Batch L*,Batch a*,Batch b*\n50,1,2,51,3,5",
        "L,a,b,L_ref,a_ref,b_ref\n51,3,5,50,1,2",
        "CIE L* (D65/10°),CIE a* (D65/10°),CIE b* (D65/10°),L2,a2,b2\n50,1,2,51,3,5",
        "L,a,b,ΔL*,Δa*,Δb*\n50,1,2,1,2,3",
    ],
)
def test_ways_to_head_a_pair(tmp_path, text):
    expected = tables.BatchTable(["row 2"], [[50, 1, 2]], [[51, 3, 5]])
    assert_same(read(tmp_path, text, tables.read_batches), expected)


def test_batches_may_name_their_standards(tmp_path):
    text = "name,L,a,b\n007,50,0,0\nNA,60,0,0\nTwin,1,1,1\ntwin,2,2,2"
    options = {"standards": read(tmp_path, text, tables.read_standards)}
    text = "lot,standard,L,a,b\n01,na,61,0,0\n02,007,51,0,0\n"
    found = read(tmp_path, text, tables.read_batches, **options)
    assert (found.names, found.standard_names) == (["01", "02"], ["na", "007"])
    assert (found.standards[:, 0].tolist(), found.batches[:, 0].tolist()) == ([60, 50], [61, 51])
    for name, cause in ("7", "is not among"), ("Twin", "names two different"):
        with pytest.raises(ValueError, match=rf"row 4, column 2 \(standard\): '{name}' {cause}"):
            read(tmp_path, f"{text}03,{name},1,1,1", tables.read_batches, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ": no row has the headings"),
        (ELLIPSOID, ", row 1: there are no rows"),
        ("L,a,b\n50,0,0", ", row 1: ellipsoids need the columns"),
        (
            "Title\nL,a,b,g11,g12,g13,g22,g33\n50,0,0,1,0,0,1,1",
            ", row 2: the column g23 is missing",
        ),
        (f"{ELLIPSOID},A\n50,0,0,1,0,0,1,0,1,2", ", row 1: columns 2 (a) and 10 (A) each mean a"),
        (f"{ELLIPSOID}\n50,0,0,1,0,0,1,1.2,1", ", row 2, column 8 (g23): '1.2' is too large"),
        (f"{ELLIPSOID}\n50,0,0,1,0,0,-1,0,1", ", row 2, column 7 (g22): '-1' must be positive"),
        (f"{ELLIPSOID}\n200,128,128,1,0,0,1,0,1", ", row 2, column 1 (L): '200' is not CIELAB"),
        (f"{ELLIPSOID}\n50,5,0,0,1,0,0,1,0,1", ", row 2, column 10: '1' has no heading"),
        (f'{ELLIPSOID}\n50.5,0,0,"1,234",0,0,1,0,1', ", row 2, column 4 (g11): '1,234' is ambig"),
        (f'{ELLIPSOID}\n50,"0,0,1,0,0,1,0,1', ": a quotation mark is not closed"),
        (f"n,{ELLIPSOID}\nMean,50,0,0,1,0,0,1,0,1", ", row 2, column 1 (n): 'Mean' marks a summ"),
        (f"{ELLIPSOID},source\n5,0,0,1,0,0,1,0,1,A\n6,0,0,1,0,0,1,0,1", ", row 3, column 10 (sou"),
        ("L,a,b,major,minor,semi_L,angle\n50,0,0,2,1,1,1.57", ", row 2, column 7 (angle): '1.57'"),
        (f"{PAIR},dV,verdict\n50,0,0,51,0,0,1,pass", ", row 1: the columns dV and verdict"),
        (f"{PAIR},dV\n50,0,0,51,0,0,-1", ", row 2, column 7 (dV): '-1' is negative"),
        (f"{PAIR},verdict\n50,0,0,51,0,0,2", ", row 2, column 7 (verdict): '2' is not a verdict"),
        ("L,a,b,verdict\n50,0,0,pass", ", row 1: the column L1 is missing"),
    ],
)
def test_what_is_wrong_gets_one_line(tmp_path, text, message):
    with pytest.raises(ValueError, match=re.escape("t.csv" + message)) as caught:
        read(tmp_path, text)
    assert "\n" not in str(caught.value)


def test_an_encoding_is_given_and_never_guessed(tmp_path):
    (path := tmp_path / "t.csv").write_text("name;L;a;b\nCafé;50,5;1;2", "cp1252")
    with pytest.raises(ValueError, match="row 2: the text is not utf-8"):
        tables.read_standards(path)
    assert tables.read_standards(path, encoding="cp1252").names == ["Café"]


def test_one_of_several_sheets_must_be_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as writer:
        for name, L in ("old", 40), ("new", 60):
            pd.DataFrame({"L": [L], "a": 0, "b": 0}).to_excel(writer, sheet_name=name)
    with pytest.raises(ValueError, match=r"\['old', 'new'\] each hold a table"):
        tables.read_standards(path)
    assert tables.read_standards(path, sheet="new").lab.tolist() == [[60, 0, 0]]
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(ValueError, match="not a whole xlsx workbook"):
        tables.read_standards(path)
