"""`streamgauge compare`."""

from pathlib import Path
from typing import Annotated

import typer

from streamgauge.cli import judging
from streamgauge.render.formats import Format
from streamgauge.results.sides import load_sides

EXAMPLE = "streamgauge compare old-driver.json new-driver.json --fail-on-regression"


def compare(
    base: Annotated[
        Path, typer.Argument(metavar="BASE", help="Baseline result file, or a folder of them.")
    ],
    new: Annotated[
        Path, typer.Argument(metavar="NEW", help="Result file or folder to compare with it.")
    ],
    margin: judging.Margin = "10",
    threshold: Annotated[
        str | None,
        typer.Option(
            metavar="PCT",
            help="Skip the statistical test, and report every change above this percentage.",
        ),
    ] = None,
    metric: judging.MetricOption = judging.Metric.real_time,
    counters: judging.Counters = None,
    form: judging.FormatOption = Format.text,
    output: judging.Output = None,
    fail_on_regression: judging.FailOnRegression = False,
    fail_on_inconclusive: judging.FailOnInconclusive = False,
) -> None:
    """Compare two sets of stored results.

    The files can come from streamgauge, Google Benchmark, NVBench or pytest-benchmark.
    """
    from streamgauge.analysis.compare import stored

    comparison = stored.compare(
        *load_sides(base, new),
        labels=(str(base), str(new)),
        margin=judging.fraction("--margin", margin),
        threshold=None if threshold is None else judging.fraction("--threshold", threshold),
        selection=judging.selection(metric, counters),
    )
    judging.show_comparison(comparison, form, output, fail_on_regression, fail_on_inconclusive)
