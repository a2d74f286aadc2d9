"""`streamgauge fleet`."""

from functools import partial
from typing import Annotated

import typer

from streamgauge.cli import judging
from streamgauge.render.formats import Format
from streamgauge.render.terminal import note

EXAMPLE = "streamgauge fleet results/ --output report"


def fleet(
    folder: judging.Folder,
    margin: judging.Margin = "10",
    metric: judging.MetricOption = judging.Metric.real_time,
    counters: judging.Counters = None,
    form: judging.FormatOption = Format.text,
    output: judging.Output = None,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit with status 1 if a device or a group is slower than others of its model, "
            "a device has a failure or an incomplete result, or no devices can be compared.",
        ),
    ] = False,
    fail_on_inconclusive: Annotated[
        bool,
        typer.Option(
            "--fail-on-inconclusive",
            help="Like --fail-on-regression, but also fail if the data cannot show "
            "that the fleet is uniform.",
        ),
    ] = False,
) -> None:
    """Find the nodes or GPUs, alone or in groups, that are slower than others of their model."""
    fraction = judging.fraction("--margin", margin)
    selection = judging.selection(metric, counters)

    from streamgauge.analysis.fleet.verdict import judge_folder, reduce_run
    from streamgauge.render.fleet.output import build
    from streamgauge.render.fleet.sentences import reasons
    from streamgauge.results.folder import load_folder

    loaded = load_folder(folder, partial(reduce_run, selection=selection))
    found = judge_folder(loaded, str(folder), selection, fraction)
    is_gate = fail_on_regression or fail_on_inconclusive
    fails = is_gate and found.fails(on_inconclusive=fail_on_inconclusive)
    if is_gate and not fails and found.doubts and form is not Format.text:
        note(f"cannot tell: {reasons(found)[0]}")  # The output may go to a file that nobody reads.
    judging.show(build(found), form, output, reasons(found) if fails else [])
