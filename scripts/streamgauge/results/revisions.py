"""Decides which revision a case has if its file records none, as a CSV file never does."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from streamgauge.results.model import Case, Result

FIRST = 1
UNKNOWN = 0  # It can be compared only with itself.


class Revisions:
    """The revisions that a set of results records, as (build, case name, revision)."""

    def __init__(self, recorded: Iterable[tuple[str, str, int]]) -> None:
        self._by_build: dict[tuple[str, str], int] = {}
        self.revised: set[str] = set()
        for build, name, revision in recorded:
            if revision != FIRST:
                self.revised.add(name)
            if build:
                self._by_build[build, name] = revision

    def assumed(self, build: str, name: str) -> int:
        """A result of the same build decides. Without one, a revised case is unknown."""
        return self._by_build.get((build, name), UNKNOWN if name in self.revised else FIRST)


def with_revisions(results: Sequence[Result]) -> list[Result]:
    """Returns the results with a revision for every case."""
    known = Revisions(
        (result.context.build, name, case.revision)
        for result in results
        for name, case in result.cases.items()
        if case.revision is not None
    )

    def filled(build: str, case: Case) -> Case:
        if case.revision is not None:
            return case
        return replace(case, revision=known.assumed(build, case.name))

    return [
        replace(result, cases={n: filled(result.context.build, c) for n, c in result.cases.items()})
        for result in results
    ]
