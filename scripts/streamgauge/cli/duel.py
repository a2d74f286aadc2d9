"""`streamgauge duel`."""

import math
import shlex
from enum import Enum
from typing import Annotated

import typer

from streamgauge.cli import judging
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import duel as measure
from streamgauge.measure.schedule import MAX_PAIRS
from streamgauge.render.terminal import note
from streamgauge.results.write import prepare_folder


class Mode(str, Enum):
    slices = "slices"
    processes = "processes"
    cases = "cases"


def duel(
    base: Annotated[str, typer.Argument(metavar="'COMMAND A'", help="The base, in quotes.")],
    new: Annotated[str, typer.Argument(metavar="'COMMAND B'", help="The new side.")],
    pattern: Annotated[
        str, typer.Option("--filter", metavar="RE", help="Only cases whose name matches.")
    ] = "",
    budget: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Take as many pairs as fit in this.")
    ] = None,
    pairs: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=MAX_PAIRS, help="Take this many pairs.")
    ] = None,
    mode: Annotated[
        Mode | None,
        typer.Option(
            help="Default: slices on a CPU, processes on a GPU, cases for other binaries."
        ),
    ] = None,
    min_time: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The length of one measurement.")
    ] = None,
    margin: judging.Margin = "2",
    counters: judging.Counters = None,
    form: judging.FormatOption = judging.Format.text,
    output: judging.Output = None,
    fail_on_regression: judging.FailOnRegression = False,
    fail_on_inconclusive: judging.FailOnInconclusive = False,
) -> None:
    """Compare two benchmark commands live: two builds, two devices or two environments."""
    share, directions = judging.fraction("--margin", margin), judging.directions(counters)
    for flag, seconds in (("--budget", budget), ("--min-time", min_time)):
        if seconds is not None and not 1e-6 <= seconds < math.inf:
            raise StreamgaugeError(f"{flag} {seconds:g} is no length of time; give seconds above 0")
    commands = _words(base), _words(new)
    if output:
        prepare_folder(output)
    measured = measure.duel(
        *commands,
        mode=mode.value if mode else None,
        pattern=pattern,
        pairs=pairs,
        budget=budget,
        min_time=min_time,
        directions=directions,
        say=note,
    )

    from streamgauge.analysis.duel import decide

    comparison = decide(measured, margin=share, directions=directions)
    judging.conclude(comparison, form, output, fail_on_regression, fail_on_inconclusive)


def _words(command: str) -> list[str]:
    """Split as a shell would, but run without one. `X=1 program` means `env X=1 program`."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise StreamgaugeError(f"cannot split the command {command!r}: {error}") from None
    if not words:
        raise StreamgaugeError("a command is empty; give a benchmark binary and its flags")
    name, equals, _ = words[0].partition("=")
    return ["env", *words] if equals and name.isidentifier() else words
