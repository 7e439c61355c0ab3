"""Redraws the pictures of docs/colour.md from its own code: `python -m tools.colour_pictures`."""

import contextlib
import re
import shutil
import tempfile
from pathlib import Path

import matplotlib

DOCS = Path(__file__).resolve().parents[1] / "docs"


def main():
    matplotlib.use("Agg")
    matplotlib.rcParams["savefig.dpi"] = 90
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / "colour.md").read_text("utf-8"), re.DOTALL)
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        exec("\n".join(blocks), {})
        for picture in Path().glob("*.png"):
            print("wrote", shutil.copy(picture, DOCS / "images"))


if __name__ == "__main__":
    main()
