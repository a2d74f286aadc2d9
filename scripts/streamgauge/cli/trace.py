"""`streamgauge trace`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from streamgauge.cli import health, judging
from streamgauge.errors import StreamgaugeError
from streamgauge.render.formats import Format
from streamgauge.render.terminal import note

EXAMPLE = "streamgauge trace trace.json.gz --output report --save counts.json"


def trace(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="JSON trace of the PyTorch profiler, or SQLite export of Nsight Systems. "
            "It may be gzipped.",
        ),
    ],
    step: Annotated[
        str | None,
        typer.Option(
            metavar="RE",
            help="Regular expression for the whole name of the range that marks each step. "
            "Default: names such as ProfilerStep#3, step 3 or iteration_3.",
        ),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE_OR_DIR",
            help="Result of `streamgauge run` whose costs are shown beside the calls. "
            "Default: the built-in reference for the trace's GPU, if there is one.",
        ),
    ] = None,
    form: judging.FormatOption = Format.text,
    output: judging.Output = None,
    save: Annotated[
        Path | None,
        typer.Option(
            metavar="RESULT.json",
            help="Write the counts of blocking calls as a result file for compare and track.",
        ),
    ] = None,
    commit: Annotated[
        str | None,
        typer.Option(
            metavar="HASH",
            help="Commit that --save records. Default: the checkout in the current folder.",
        ),
    ] = None,
) -> None:
    """Show what streams, events and synchronization cost in a profiler trace."""
    from streamgauge.analysis.trace.profile import analyse
    from streamgauge.measure import trace_result
    from streamgauge.render.trace.output import build
    from streamgauge.results.references import built_in
    from streamgauge.traces.read import load

    try:
        pattern = re.compile(step) if step else None
    except re.error as error:
        raise StreamgaugeError(f"--step {step} is not a regular expression: {error}") from None
    if save:
        trace_result.check_target(save)
    elif commit:
        raise StreamgaugeError("--commit applies only to a saved result; add --save")

    runs = health.load_baseline(baseline)
    loaded = load(file)
    if not baseline and (reference := built_in(loaded.device_name)):
        runs = [reference]
    profile = analyse(loaded, step=pattern, baseline=runs)
    try:
        if save:
            trace_result.save(profile, save, commit)
            if not profile.steps.count:
                note(
                    "warning: no steps are marked, so the saved counts can be compared only with "
                    "a trace that has the same number of launches; see --step"
                )
    finally:
        judging.show(build(profile), form, output, failures=())
