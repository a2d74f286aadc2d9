"""`streamgauge bisect`."""

import functools
import re
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from streamgauge.analysis.bisect import search
from streamgauge.analysis.compare.comparison import Row
from streamgauge.cli import building, duel, judging, programs
from streamgauge.git.builds import BUILD_LIMIT
from streamgauge.git.commit import Commit
from streamgauge.git.repository import Repository
from streamgauge.render.terminal import note

EXAMPLE = "streamgauge bisect v1.0 main --filter sync/round_trip"


class Format(str, Enum):
    text = "text"
    json = "json"


def bisect(
    good: Annotated[str, typer.Argument(help="A commit from before the slowdown.")],
    bad: Annotated[str, typer.Argument(help="A later commit that has it.")],
    pattern: Annotated[
        str,
        typer.Option("--filter", metavar="CASE", help="Of several, the most slowed is followed."),
    ] = "",
    repo: building.Repo = None,
    build: building.Build = None,
    bench: building.Bench = None,
    device: building.Device = None,
    plugins: programs.Plugins = None,
    budget: duel.Budget = None,
    pairs: duel.Pairs = None,
    mode: duel.ModeOption = None,
    min_time: duel.MinTime = None,
    margin: judging.Margin = "2",
    form: Annotated[Format, typer.Option("--format", help="Of standard output.")] = Format.text,
    build_timeout: building.BuildTimeout = BUILD_LIMIT,
) -> None:
    """Find the commit that made a case slower, by duels."""
    share = judging.fraction("--margin", margin)
    duellist = duel.duellist(pattern, budget, pairs, mode, min_time)
    loading = programs.plugin_flags(plugins)
    repository = Repository(repo or Path())
    path = repository.path(repository.commit(good), repository.commit(bad))

    from streamgauge.analysis.duel.decision import decide
    from streamgauge.render import bisection as render
    from streamgauge.render.comparison_words import ratio

    with building.builds_of(
        repository, path[-1], build, bench, device, loading, build_timeout
    ) as builds:
        ends = decide(builds.duel(path[0], path[-1], duellist), margin=share)
        overall = search.select_case(ends.rows, pattern)
        note(f"following {overall.name}: ratio {ratio(overall.ratio)} from GOOD to BAD")
        of_case = functools.partial(duellist, pattern=rf"^{re.escape(overall.name)}\Z")

        def contest(base: Commit, new: Commit) -> Row:
            row = decide(builds.duel(base, new, of_case), margin=share).rows[0]
            note(f"  {base.sha[:10]} to {new.sha[:10]}: {row.verdict}, ratio {ratio(row.ratio)}")
            return row

        found = search.bisect(path, overall, contest, repository.merged, note)
    print(render.as_json(found) if form is Format.json else render.as_text(found), end="")
    if not found.culprit:
        raise typer.Exit(2)
