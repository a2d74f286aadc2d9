"""Finds what the results of one model lack, so that no device or case disappears unnoticed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from streamgauge.analysis.fleet.measurements import MIN_DEVICES
from streamgauge.analysis.fleet.members import Member
from streamgauge.analysis.statistics.reduced import MetricKey
from streamgauge.results.context import SETUP_KEYS

Cause = Literal[
    "unreadable file",
    "incomplete run",
    "missing cases",
    "too few devices",
    "rare cases",
    "no ratio",
    "failing cases",
    "mixed runs",
    "noise",
    "slow tail",
    "faster device",
]


@dataclass(frozen=True, slots=True)
class Doubt:
    """A reason why the data cannot show that the fleet is uniform."""

    cause: Cause
    subject: str  # The name of a device or of a model, or the path of a file.
    names: Sequence[str] = ()  # The cases, counters or context keys that it concerns.
    detail: str = ""

    @property
    def is_missing_data(self) -> bool:
        """A broken node often leaves such results, so they fail every gate."""
        return self.cause in ("unreadable file", "incomplete run", "missing cases")


def find_gaps(model: str, members: Sequence[Member], compared: set[MetricKey]) -> Iterator[Doubt]:
    measured = {key for member in members for key, value in member.times.items() if value}
    for member in members:
        yield from _own_gaps(member, compared)
    if len(members) < MIN_DEVICES:
        yield Doubt("too few devices", model, [member.name for member in members])
    elif rare := {key.title for key in measured - compared}:
        yield Doubt("rare cases", model, sorted(rare))


def _own_gaps(member: Member, compared: set[MetricKey]) -> Iterator[Doubt]:
    reasons = [run.context.incomplete or run.context.checks_error for run in member.runs]
    if all(reasons):
        yield Doubt("incomplete run", member.name, detail=reasons[-1])
    failed = {name for run in member.runs for name in run.errors}
    titles = {key.title for key in member.times}  # At any revision.
    lacking = [key for key in compared if not member.times.get(key) and key.name not in failed]
    # A rate of zero means that no work was done. Other values can be zero on a healthy device.
    zero = {k for k in lacking if k in member.times and not k.higher_is_better}
    absent = {k for k in lacking if k not in zero and (k in member.times or k.title not in titles)}
    if absent:
        yield Doubt("missing cases", member.name, sorted({key.title for key in absent}))
    if zero:
        yield Doubt("no ratio", member.name, sorted({key.title for key in zero}))
    if mixed := [k for k in SETUP_KEYS if len({r.context.text(k) for r in member.runs} - {""}) > 1]:
        yield Doubt("mixed runs", member.name, mixed)
