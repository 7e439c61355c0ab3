import openpyxl
import pandas as pd
import pytest

from spdkernel import tables

NAMES = ["=1+1", "+A", "-B", "@C", "#N/A", "007", 'é, "matt"\n色']


def test_text_stays_text_in_a_workbook(tmp_path):
    tables.write_table(tmp_path / "t.xlsx", {"name": [*NAMES, "bell\a"], "a": [-1.5] * 8})
    _, *rows = openpyxl.load_workbook(tmp_path / "t.xlsx").active.rows
    assert [name.value for name, _ in rows] == [*NAMES, "bell "]
    assert {(name.data_type, a.value) for name, a in rows} == {("s", -1.5)}


def test_no_cell_of_a_csv_file_is_a_formula(tmp_path):
    tables.write_table(tmp_path / "t.csv", {"name": NAMES, "a": [-1.5] * 7})
    frame = pd.read_csv(tmp_path / "t.csv", na_filter=False)
    assert frame["name"].tolist() == ["'=1+1", "'+A", "'-B", "'@C", *NAMES[4:]]
    assert frame["a"].tolist() == [-1.5] * 7


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_failed_write_leaves_the_earlier_file(tmp_path, name):
    class Unwritable:
        def __str__(self):
            raise ValueError("no text")

    (tmp_path / name).write_bytes(b"earlier")
    with pytest.raises(ValueError, match=r"no text|Cannot convert|Unwritable"):
        tables.write_table(tmp_path / name, {"a": [1, Unwritable()]})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_the_examples_are_marked_and_overwrite_nothing(tmp_path):
    tables.write_examples(tmp_path / "examples")
    titles = [path.read_text("utf-8")[:14] for path in (tmp_path / "examples").iterdir()]
    assert titles == ["Simulated data"] * 6
    with pytest.raises(FileExistsError):
        tables.write_examples(tmp_path / "examples")
