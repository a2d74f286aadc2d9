"""`streamgauge backfill`."""

from pathlib import Path
from typing import Annotated

import typer

from streamgauge.cli import options
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.backfill import BackfillOptions, fill_history
from streamgauge.measure.benchmark import compile_filter
from streamgauge.measure.commits import BUILD_TIMEOUT, BuildOptions
from streamgauge.measure.interleaved import DEFAULT_ROUNDS, QUICK_ROUNDS, RoundLimits
from streamgauge.measure.windows import DEFAULT_WINDOW
from streamgauge.render.escape import printable
from streamgauge.render.numbers import count
from streamgauge.render.terminal import note

EXAMPLE = "streamgauge backfill v1.0..main --every 10 --output history"


def backfill(
    revisions: Annotated[
        str,
        typer.Argument(
            metavar="RANGE", help="Commits to measure: v1.0..main, or main for its whole history."
        ),
    ],
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="History folder to add the results to.")
    ] = Path("streamgauge-history"),
    history: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="Folder of earlier results to pair with, if they are not in --output.",
        ),
    ] = None,
    repo: options.Repo = None,
    build: options.Build = None,
    bench: options.Bench = None,
    device: options.Device = None,
    plugins: options.Plugins = None,
    patterns: options.Filter = None,
    every: Annotated[
        int, typer.Option(metavar="N", min=1, help="Measure only every Nth commit.")
    ] = 1,
    window: Annotated[
        int, typer.Option(metavar="N", min=1, help="Most new commits to measure together.")
    ] = DEFAULT_WINDOW,
    quick: options.Quick = False,
    processes: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Samples per case, each from a fresh process."),
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Also check each commit's rules.")] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Also measure commits that already have a result.")
    ] = False,
    build_timeout: options.BuildTimeout = BUILD_TIMEOUT,
) -> None:
    """Build and measure past commits for `track`.

    The commits are measured in shared rounds, with each other and with commits that already have a
    result. To resume an interrupted backfill, run the same command again.
    """
    pattern = options.any_of(patterns)
    compile_filter(pattern)
    if check and bench is not None:
        raise StreamgaugeError("--check needs streamgauge's own binaries; leave out --bench")
    flags = options.plugin_flags(plugins)
    building = BuildOptions(repo or Path(), build, bench, device, flags, build_timeout, check)
    rounds = QUICK_ROUNDS if quick else DEFAULT_ROUNDS
    if processes:
        rounds = RoundLimits(processes, processes)
    settings = BackfillOptions(building, rounds, quick, pattern, every, again, window, history)
    summary = fill_history(revisions, output, settings, note)
    print(
        f"{count(summary.total, 'commit')}: {summary.measured} measured, "
        f"{summary.existing} already there, {len(summary.skipped)} skipped"
    )
    for commit in summary.skipped:
        print(printable(f"skipped {commit}"))
    print(output)
