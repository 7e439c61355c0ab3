"""Times the public calls beside their rivals, and prints a row for each."""

import argparse
import importlib
from pathlib import Path

from . import report

TOPICS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", default=TOPICS, help=f"any of {', '.join(TOPICS)}")
    parser.add_argument("-k", default="", help="run only the cases whose name holds this text")
    parser.add_argument("--listed", action="store_true", help="only those of docs/benchmarks.md")
    parser.add_argument("--write", action="store_true", help="update that page's rows")
    options = parser.parse_args()
    listed = report.listed()
    for topic in options.topics:
        for case in importlib.import_module(f"benchmarks.bench_{topic}").cases():
            if options.k in case.name and (case.name in listed or not options.listed):
                print(line := report.row(case), flush=True)
                if options.write:
                    report.publish(case.name, line)


if __name__ == "__main__":
    main()
