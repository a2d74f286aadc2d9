"""`streamgauge compare`."""

from pathlib import Path
from typing import Annotated

import typer

from streamgauge.cli import judging
from streamgauge.results.read import load, result_files


def compare(
    base: Annotated[Path, typer.Argument(metavar="BASE", help="A result file, or a folder.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The same for the other side.")],
    margin: judging.Margin = "10",
    threshold: Annotated[
        str | None, typer.Option(metavar="PCT", help="Judge by the ratio alone, at this change.")
    ] = None,
    counters: judging.Counters = None,
    form: judging.FormatOption = judging.Format.text,
    output: judging.Output = None,
    fail_on_regression: judging.FailOnRegression = False,
    fail_on_inconclusive: judging.FailOnInconclusive = False,
) -> None:
    """Compare stored results, ours or any Google Benchmark's."""
    from streamgauge.analysis.compare import stored

    comparison = stored.compare(
        [load(path) for path in result_files(base)],
        [load(path) for path in result_files(new)],
        labels=(str(base), str(new)),
        margin=judging.fraction("--margin", margin),
        threshold=None if threshold is None else judging.fraction("--threshold", threshold),
        directions=judging.directions(counters),
    )
    judging.conclude(comparison, form, output, fail_on_regression, fail_on_inconclusive)
