"""The URL fragments of the history page.

They contain names and commits, but no indexes, so a bookmark still works after the history grows.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from streamgauge.analysis.track.history import Point, rank
from streamgauge.analysis.track.tracking import Timeline, Tracking
from streamgauge.render.escape import printable
from streamgauge.render.track import sentences


@dataclass(frozen=True, slots=True)
class Links:
    cases: Mapping[Timeline, str]
    commits: Mapping[tuple[int, bool], str]  # By rank, oldest first, for all series together.

    @classmethod
    def of(cls, tracking: Tracking) -> "Links":
        titles = _distinct((each.series.name, sentences.case(each)) for each in tracking.timelines)
        labels = {rank(p): sentences.label(p) for each in tracking.series for p in each.points}
        ranks = sorted(labels)
        return cls(
            dict(zip(tracking.timelines, titles, strict=True)),
            dict(zip(ranks, _distinct(("", labels[each]) for each in ranks), strict=True)),
        )

    def to_case(self, timeline: Timeline) -> str:
        return _fragment(case=self.cases[timeline], series=printable(timeline.series.name))

    def to_commit(self, point: Point) -> str:
        """Shows only the cases that changed at this commit."""
        return _fragment(changed=self.commits[rank(point)])


def _distinct(names: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Takes pairs of a scope and a name, and numbers a name that recurs within its scope."""
    seen: Counter[tuple[str, str]] = Counter()
    for scope, raw in names:
        name = printable(raw)
        seen[scope, name] += 1
        yield name if seen[scope, name] == 1 else f"{name} ({seen[scope, name]})"


def _fragment(**fields: str) -> str:
    return f"#{urlencode(fields, safe='/:')}"
