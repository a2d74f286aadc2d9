"""`streamgauge fleet`."""

from typing import Annotated

import typer

from streamgauge.cli import judging
from streamgauge.render.formats import Format

EXAMPLE = "streamgauge fleet results/ --output report"


def fleet(
    folder: judging.Folder,
    margin: judging.Margin = "10",
    form: judging.FormatOption = Format.text,
    output: judging.Output = None,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit with status 1 if a device is slower than others of its model or has a "
            "failure, or if no devices can be compared.",
        ),
    ] = False,
) -> None:
    """Find the nodes or GPUs that are outliers among those of the same model."""
    fraction = judging.fraction("--margin", margin)

    from streamgauge.analysis.fleet.outliers import find_outliers
    from streamgauge.analysis.statistics.reduced import reduce_result
    from streamgauge.render.fleet.output import build
    from streamgauge.results.folder import load_each

    runs, warnings = load_each(folder, reduce_result)
    found = find_outliers(runs, margin=fraction, warnings=warnings)
    judging.show(build(found), form, output, found.regressions if fail_on_regression else [])
