"""Runs two builds' benchmarks in turn, and prints each figure's medians side by side.

usage: against.py REVISION THEN_PROGRAM NOW_PROGRAM [options of sough_bench]
"""

import json
import os
import statistics
import subprocess
import sys

Figures = dict[tuple[str, str, str], list[float]]


def add_run(figures: Figures, command: list[str]) -> None:
    done = subprocess.run([*command, "--json"], stdout=subprocess.PIPE, check=False)
    if not done.stdout:
        sys.exit(done.returncode or 1)
    for scene, measures in json.loads(done.stdout).items():
        for measure, figure in measures.items():
            if figure["value"] is not None:
                figures.setdefault((scene, measure, figure["unit"]), []).append(figure["value"])


def table(revision: str, then: Figures, now: Figures) -> list[str]:
    """The spread is the widest range of either build's runs, over its median. A change within it is noise."""
    lines = [f"{'':76} {revision[:10]:>10} {'now':>10} {'ratio':>6} {'spread':>6}"]
    for key in {**now, **then}:
        scene, measure, unit = key
        runs = [figures.get(key, []) for figures in (then, now)]
        medians = [statistics.median(values) if values else None for values in runs]
        columns = [f"{median:10.4g}" if median is not None else f"{'-':>10}" for median in medians]
        before, after = medians
        if before and after:
            spread = max((max(values) - min(values)) / abs(statistics.median(values)) for values in runs)
            columns += [f"{after / before:6.2f}", f"{spread:6.0%}" if len(runs[0]) > 1 else ""]
        lines.append(f"{scene:9} {measure:66} {' '.join(columns):35} {unit}".rstrip())
    return lines


def main() -> None:
    revision, then_program, now_program, *options = sys.argv[1:]
    then: Figures = {}
    now: Figures = {}
    builds = [(then, then_program), (now, now_program)]
    for _ in range(int(os.environ.get("SOUGH_ROUNDS", 3))):
        for figures, program in builds:
            add_run(figures, [program, *options])
        # Each goes first in turn, so that a machine which warms up or slows down favours neither.
        builds.reverse()
    print("\n".join(table(revision, then, now)))


if __name__ == "__main__":
    main()
