"""Runs the benchmarks: `python -m benchmarks [topic ...] [-k text]`."""

import argparse
import importlib
from pathlib import Path

from .harness import Case, race

TOPICS = sorted(path.stem[6:] for path in Path(__file__).parent.glob("bench_*.py"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", default=TOPICS, help=f"any of {', '.join(TOPICS)}")
    parser.add_argument("-k", default="", help="run only cases whose name holds this text")
    options = parser.parse_args()
    for topic in options.topics:
        for case in importlib.import_module(f"benchmarks.bench_{topic}").cases():
            if options.k not in case.name:
                continue
            if isinstance(case, Case):
                seconds, ratios = race(case)
                text = ", ".join(
                    f"{ratio:.3g}× {rival.name}"
                    + (f" (≥ {rival.target:g})" if rival.target else "")
                    for rival, ratio in zip(case.rivals, ratios, strict=True)
                )
                print(f"{case.name}: {seconds * 1e3:.4g} ms; {text}", flush=True)
            else:
                print(f"{case.name}: {case.measure()} {case.target}", flush=True)


main()
