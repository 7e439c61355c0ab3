"""Observers' data that the project does not carry. A test that needs a missing file is skipped."""

from pathlib import Path

import pandas as pd
import pytest

DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "data"


def outside_table(name):
    if not (DIRECTORY / name).exists():
        pytest.skip(f"{name} is not here")
    return pd.read_csv(DIRECTORY / name)
