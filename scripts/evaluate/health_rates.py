"""Measures how often the health check of `run` fails a sound machine, and catches a slow one.

It takes folders from `streamgauge run` on one machine, and uses each as the baseline of the others.
"""

import argparse
import itertools
from collections import Counter
from pathlib import Path

from compare_rates import scaled

from streamgauge.analysis.report.health import assess
from streamgauge.analysis.report.speed import judge_speed
from streamgauge.results.sides import load_runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", help="Two or more folders of results.")
    runs = [load_runs(folder)[0] for folder in parser.parse_args().runs]
    print("| Times multiplied by | Problem | No verdict | No problem found |\n|---|---|---|---|")
    for factor in (1, 1.5):
        pairs = ((base, scaled(new, factor)) for base, new in itertools.permutations(runs, 2))
        found = Counter(assess(new, judge_speed(new, [base], None)).outcome for base, new in pairs)
        print(f"| {factor} | {found['problem']} | {found['cannot tell']} | {found['no problem']} |")


if __name__ == "__main__":
    main()
