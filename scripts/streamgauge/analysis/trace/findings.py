"""Finds the calls that held up the host, and groups them by their cause and their place."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from streamgauge.analysis.trace.idle import Idle
from streamgauge.analysis.trace.places import places
from streamgauge.analysis.trace.steps import Steps
from streamgauge.traces.model import NONE, Ints, Mask, Trace, Work

Kind = Literal[
    "host_wait",
    "device_synchronize",
    "pageable_copy",
    "blocking_allocation",
    "polling",
    "event_churn",
]
Direction = Literal["to_device", "to_host"]

MIN_QUERIES = 8  # This many queries in a row, with no other stream or event call, are polling.
_MIN_QUERIES_PER_SECOND = 1000  # For a thread that enqueues nothing.
_SLOW_ALLOCATION_NS = 100_000
_MIN_CHURN, _MIN_CHURN_PER_SECOND = 32, 100
_DIRECTIONS: dict[int, Direction] = {Work.TO_DEVICE: "to_device", Work.TO_HOST: "to_host"}


@dataclass(frozen=True, slots=True)
class Aftermath:
    """What the GPU did during and after the calls of a finding. See `Idle` for the terms."""

    drained: int
    was_idle: int
    was_busy: int
    idle_ns: int
    explained_ns: int


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    functions: tuple[str, ...]
    where: str  # Empty if no operator or range encloses the calls.
    count: int
    total_ns: int  # The host time inside the calls. No call belongs to two findings.
    worst: int  # The index of the call that cost the most.
    direction: Direction | None = None  # That of the copy which the calls made or waited for.
    aftermath: Aftermath | None = None  # None if the calls do not wait, or the trace omits it.
    other_places: int = 0  # Polling and event churn are summed over all places.

    @property
    def is_blocking(self) -> bool:
        return self.kind not in ("polling", "event_churn")


def host_waits(trace: Trace) -> Mask:
    """Selects the calls that wait for the GPU by design. A copy within the GPU does not wait."""
    is_copy = trace.is_call("copy") & ~trace.enqueued(Work.ON_DEVICE)
    return is_copy | trace.is_call("synchronize", "device_synchronize")


def pageable_copies(trace: Trace) -> Mask:
    return trace.is_call("copy", "async_copy") & trace.enqueued(Work.PAGEABLE)


def unclassified_copies(trace: Trace) -> Mask:
    """Selects the copies for which the trace does not say whether the memory is pageable."""
    is_known = trace.enqueued(Work.ON_DEVICE | Work.PINNED | Work.PAGEABLE)
    return trace.is_call("copy", "async_copy") & ~is_known


def may_block(trace: Trace) -> Mask:
    return host_waits(trace) | pageable_copies(trace) | trace.is_call("allocation")


def find(trace: Trace, steps: Steps, idle: Idle, by_program: Mask) -> list[Finding]:
    """Returns the findings with the most host time first."""
    pageable, device_wide = pageable_copies(trace), trace.is_call("device_synchronize")
    is_slow = trace.calls.duration >= _SLOW_ALLOCATION_NS
    stalls: dict[Kind, Mask] = {
        "host_wait": host_waits(trace) & ~pageable & ~device_wide,
        "device_synchronize": device_wide & by_program,
        "pageable_copy": pageable,
        "blocking_allocation": trace.is_call("allocation") & is_slow,
    }
    habits: dict[Kind, Mask] = {"polling": _polling(trace), "event_churn": _churn(trace)}
    found = [each for kind in stalls for each in _by_place(trace, steps, idle, kind, stalls[kind])]
    found += [_overall(trace, steps, kind, calls) for kind, calls in habits.items() if calls.any()]
    return sorted(found, key=lambda finding: -finding.total_ns)


def _by_place(
    trace: Trace, steps: Steps, idle: Idle, kind: Kind, selected: Mask
) -> Iterator[Finding]:
    calls, directions = trace.calls[selected], _directions(trace)[selected]
    keys = zip(places(trace, steps, calls), calls.name.data, directions.data, strict=True)
    groups = defaultdict[tuple[str, int, int], list[int]](list)
    for index, key in zip(np.flatnonzero(selected).data, keys, strict=True):
        groups[key].append(index)
    for (place, name, direction), members in groups.items():
        own = np.array(members)
        durations = trace.calls[own].duration
        yield Finding(
            kind,
            (trace.functions[name],),
            place,
            len(own),
            int(durations.sum()),
            int(own[(durations + idle.explained[own]).argmax()]),
            _DIRECTIONS.get(direction),
            _aftermath(idle, own),
        )


def _directions(trace: Trace) -> Ints:
    """A synchronize that directly follows a copy has the direction of that copy."""
    is_copy, lane = trace.is_call("copy", "async_copy"), trace.calls.lane
    own = np.where(is_copy, trace.call_work & int(Work.TO_DEVICE | Work.TO_HOST), 0)
    follows = trace.is_call("synchronize")[1:] & (lane[1:] == lane[:-1])
    own[1:] |= np.where(follows, own[:-1], 0)
    return own


def _aftermath(idle: Idle, calls: Ints) -> Aftermath | None:
    columns = (idle.drained, idle.was_idle, idle.was_busy, idle.after, idle.explained)
    sums = [int(column[calls].sum()) for column in columns]
    return Aftermath(*sums) if any(sums) else None


def _overall(trace: Trace, steps: Steps, kind: Kind, selected: Mask) -> Finding:
    calls = trace.calls[selected]
    by_place = Counter(places(trace, steps, calls))
    return Finding(
        kind,
        tuple(sorted(trace.functions[name] for name in np.unique(calls.name))),
        by_place.most_common(1)[0][0],
        len(calls),
        int(calls.duration.sum()),
        int(np.flatnonzero(selected)[calls.duration.argmax()]),
        other_places=len(by_place) - 1,
    )


def _polling(trace: Trace) -> Mask:
    """A watchdog thread, such as NCCL's, only queries, but does so too rarely to be polling."""
    is_query, lane = trace.is_call("query"), trace.calls.lane
    interrupts = ~(is_query | trace.is_call("other"))
    run = np.cumsum(interrupts | (np.diff(lane, prepend=NONE) != 0))
    in_long_run = np.bincount(run, weights=is_query)[run] >= MIN_QUERIES
    enqueues = np.bincount(lane, weights=trace.is_launch_or_copy()) > 0
    is_frequent = np.bincount(lane, weights=is_query) >= _MIN_QUERIES_PER_SECOND * trace.seconds
    return np.asarray(is_query & in_long_run & (enqueues | is_frequent)[lane])


def _churn(trace: Trace) -> Mask:
    created, destroyed = trace.is_call("event_create"), trace.is_call("event_destroy")
    pairs = min(int(created.sum()), int(destroyed.sum()))
    return (created | destroyed) & (pairs >= max(_MIN_CHURN, _MIN_CHURN_PER_SECOND * trace.seconds))
