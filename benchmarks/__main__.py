"""Times the public calls beside their rivals, and prints a row for each."""

import argparse
import importlib
from pathlib import Path

from . import report

TOPICS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", default=TOPICS, help=f"any of {', '.join(TOPICS)}")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("-k", default="", help="run only the cases whose name holds this text")
    choice.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    options = parser.parse_args()
    for topic in options.topics:
        rows = []
        for case in importlib.import_module(f"benchmarks.bench_{topic}").cases():
            if options.k in case.name:
                rows.append(report.row(case))
                print(rows[-1], flush=True)
        if options.write:
            report.publish(topic, rows)
    if options.write:
        report.draw()


if __name__ == "__main__":
    main()
