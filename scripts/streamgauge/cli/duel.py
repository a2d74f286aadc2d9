"""`streamgauge duel`."""

import functools
import math
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from streamgauge.cli import building, judging, programs
from streamgauge.errors import StreamgaugeError
from streamgauge.git.builds import BUILD_LIMIT
from streamgauge.git.repository import Repository
from streamgauge.measure import duel as measure
from streamgauge.measure.listing import compile_filter
from streamgauge.measure.schedule import MAX_PAIRS
from streamgauge.render.terminal import note
from streamgauge.results.duel import Duel
from streamgauge.results.write import prepare_folder

EXAMPLE = "streamgauge duel old/bin/streamgauge-bench build/bin/streamgauge-bench"


class Mode(str, Enum):
    slices = "slices"
    processes = "processes"
    cases = "cases"


Budget = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Take as many pairs as fit in this.")
]
Pairs = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=MAX_PAIRS, help="Take this many pairs.")
]
ModeOption = Annotated[
    Mode | None,
    typer.Option(help="Default: slices on a CPU, processes on a GPU, cases for other binaries."),
]
MinTime = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="The length of one measurement.")
]


def duel(
    base: Annotated[str, typer.Argument(metavar="'COMMAND A'", help="The base, in quotes.")],
    new: Annotated[str, typer.Argument(metavar="'COMMAND B'", help="The new side.")],
    plugins: programs.Plugins = None,
    pattern: programs.Filter = "",
    budget: Budget = None,
    pairs: Pairs = None,
    mode: ModeOption = None,
    min_time: MinTime = None,
    margin: judging.Margin = "2",
    counters: judging.Counters = None,
    form: judging.FormatOption = judging.Format.text,
    output: judging.Output = None,
    fail_on_regression: judging.FailOnRegression = False,
    fail_on_inconclusive: judging.FailOnInconclusive = False,
    commits: Annotated[
        bool, typer.Option("--commits", help="A and B are commits, to be built as follows.")
    ] = False,
    repo: building.Repo = None,
    build: building.Build = None,
    bench: building.Bench = None,
    device: building.Device = None,
    build_timeout: building.BuildTimeout = BUILD_LIMIT,
) -> None:
    """Compare two benchmark commands or commits, live and interleaved."""
    share, directions = judging.fraction("--margin", margin), judging.directions(counters)
    between = functools.partial(
        duellist(pattern, budget, pairs, mode, min_time), directions=directions, say=note
    )
    if not commits and {repo, build, bench, device} != {None}:
        raise StreamgaugeError(
            "--repo, --build, --bench and --device need --commits; "
            "without it, put the benchmark's flags inside each command"
        )
    loading = programs.plugin_flags(plugins)
    if output:
        prepare_folder(output)
    if commits:
        repository = Repository(repo or Path())
        sides = repository.commit(base), repository.commit(new)
        with building.builds_of(
            repository, sides[1], build, bench, device, loading, build_timeout
        ) as built:
            measured = built.duel(*sides, between)
    else:
        measured = between([*building.words(base), *loading], [*building.words(new), *loading])

    from streamgauge.analysis.duel.decision import decide

    comparison = decide(measured, margin=share, directions=directions)
    judging.conclude(comparison, form, output, fail_on_regression, fail_on_inconclusive)


def duellist(
    pattern: str, budget: float | None, pairs: int | None, mode: Mode | None, min_time: float | None
) -> "functools.partial[Duel]":
    """Duels two commands as the options say. It checks them now, before any long build."""
    for flag, seconds in (("--budget", budget), ("--min-time", min_time)):
        if seconds is not None and not 1e-6 <= seconds < math.inf:
            raise StreamgaugeError(f"{flag} {seconds:g} is no length of time; give seconds above 0")
    compile_filter(pattern)
    return functools.partial(
        measure.duel,
        mode=mode.value if mode else None,
        pattern=pattern,
        pairs=pairs,
        budget=budget,
        min_time=min_time,
    )
