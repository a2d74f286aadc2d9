"""`streamgauge fleet`."""

from typing import Annotated

import typer

from streamgauge.cli import judging


def fleet(
    folder: judging.Folder,
    margin: judging.Margin = "10",
    form: judging.FormatOption = judging.Format.text,
    output: judging.Output = None,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit 1 if a device is slower than its like or fails, or none can be compared.",
        ),
    ] = False,
) -> None:
    """Name the nodes or GPUs that differ from their like."""
    least = judging.fraction("--margin", margin)

    from streamgauge.analysis.fleet.outliers import find_outliers
    from streamgauge.analysis.statistics.reduced import reduce_result
    from streamgauge.render import fleet as render
    from streamgauge.results.folder import load_each

    runs, warnings = load_each(folder, reduce_result)
    found = find_outliers(runs, margin=least, warnings=warnings)
    judging.show(found, render, form, output, found.regressions if fail_on_regression else [])
