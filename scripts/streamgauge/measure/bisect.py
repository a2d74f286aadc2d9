"""The work of `streamgauge bisect`: runs the duels that `analysis.bisect` asks for."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from streamgauge.analysis.bisect import search
from streamgauge.analysis.compare.comparison import Row
from streamgauge.analysis.duel.decision import decide
from streamgauge.git.commit import Commit
from streamgauge.git.repository import Repository
from streamgauge.measure.commits import BuildOptions, duel_commits, open_builds
from streamgauge.measure.duel import DuelOptions


def find_slowdown(
    good: str,
    bad: str,
    build: BuildOptions,
    options: DuelOptions,
    margin: float,
    command: Sequence[str],
    log: Callable[[str], None],
    describe: Callable[[Row], str],
) -> search.Bisection:
    repository = Repository(build.repo)
    path = repository.path(repository.commit(good), repository.commit(bad))
    options = replace(options, margin=margin)
    judge = partial(decide, margin=margin, selection=options.selection)
    with open_builds(repository, path[-1], build, log) as builds:
        ends = judge(duel_commits(builds, path[0], path[-1], options, log))
        overall = search.select_case(ends.rows, options.pattern, command, ends.base.processes)
        log(f"following {overall.name} from GOOD to BAD: {describe(overall)}")
        one_case = replace(options, pattern=rf"^{re.escape(overall.name)}\Z")

        def compare(base: Commit, new: Commit) -> Row:
            row = judge(duel_commits(builds, base, new, one_case)).rows[0]
            log(f"  {base.sha[:10]} to {new.sha[:10]}: {describe(row)}")
            return row

        found = search.bisect(path, overall, compare, repository.merged_branch, log)
        return search.with_command(found, command, ends.base.processes)
