"""`streamgauge backfill`."""

import datetime
import time
from pathlib import Path
from typing import Annotated

import typer

from streamgauge.cli import building, programs
from streamgauge.errors import StreamgaugeError
from streamgauge.git.builds import BUILD_LIMIT
from streamgauge.git.commit import Commit
from streamgauge.git.repository import Repository
from streamgauge.measure.backfill import Backfill, Method, UnmeasuredError, scattered
from streamgauge.measure.listing import compile_filter
from streamgauge.measure.pace import HISTORY, QUICK
from streamgauge.render.escape import printable
from streamgauge.render.numbers import count
from streamgauge.render.terminal import note
from streamgauge.results.write import prepare_folder

EXAMPLE = "streamgauge backfill v1.0..main --every 10 --output history"


def backfill(
    revisions: Annotated[
        str, typer.Argument(metavar="RANGE", help="Such as v1.0..main, or main for all of it.")
    ],
    output: Annotated[Path, typer.Option(metavar="DIR", help="The history to add to.")] = Path(
        "streamgauge-history"
    ),
    repo: building.Repo = None,
    build: building.Build = None,
    bench: building.Bench = None,
    device: building.Device = None,
    plugins: programs.Plugins = None,
    pattern: programs.Filter = "",
    every: Annotated[int, typer.Option(metavar="N", min=1, help="Only every Nth commit.")] = 1,
    quick: Annotated[bool, typer.Option("--quick", help="Fewer and shorter samples.")] = False,
    processes: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Samples of each case.")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Also run each commit's rules.")] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Add a run to commits that already have one.")
    ] = False,
    build_timeout: building.BuildTimeout = BUILD_LIMIT,
) -> None:
    """Build and measure past commits for `track`. Run it again to resume."""
    compile_filter(pattern)
    if check and bench is not None:
        raise StreamgaugeError("--check needs streamgauge's own binaries; leave out --bench")
    loading = programs.plugin_flags(plugins)
    repository = Repository(repo or Path())
    commits = repository.span(revisions)[::-every][::-1]
    with building.builds_of(
        repository, commits[-1], build, bench, device, loading, build_timeout, checker=check
    ) as builds:
        method = Method(QUICK if quick else HISTORY, processes, pattern, check, loading)
        history = Backfill(builds, method, prepare_folder(output))
        wanted = [commit for commit in scattered(commits) if again or not history.has(commit)]
        failed = _add(history, wanted)
    there = len(commits) - len(wanted)
    if len(failed) == len(commits):
        raise StreamgaugeError("no commit could be measured; check --build, --bench and --filter")
    print(
        f"{count(len(commits), 'commit')}: {len(wanted) - len(failed)} measured, "
        f"{there} already there, {len(failed)} skipped"
    )
    for commit in filter(failed.__contains__, commits):
        print(printable(f"skipped {commit}"))
    print(output)


def _add(history: Backfill, commits: list[Commit]) -> set[Commit]:
    """Gives the commits that could not be measured."""
    failed, began = set(), time.monotonic()
    for done, commit in enumerate(commits, 1):
        try:
            outcome = f"saved {history.add(commit)}"
        except UnmeasuredError as error:
            failed.add(commit)
            outcome = f"skipped: {error}"
        left = round((time.monotonic() - began) / done * (len(commits) - done))
        note(f"[{done}/{len(commits)}, {datetime.timedelta(seconds=left)} left] {outcome}")
    return failed
