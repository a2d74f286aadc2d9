"""Finds the calls that held up the host, and groups them by their cause and their place."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from streamgauge.analysis.trace.idle import Idle
from streamgauge.analysis.trace.places import places
from streamgauge.traces.model import NONE, Ints, Mask, Trace, Work

Kind = Literal[
    "host_wait",
    "device_synchronize",
    "pageable_copy",
    "blocking_allocation",
    "polling",
    "event_churn",
]

MIN_QUERIES = 8  # This many queries in a row, with no other stream or event call, are polling.
SLOW_ALLOCATION_NS = 100_000
_MIN_CHURN, _MIN_CHURN_PER_SECOND = 32, 100


@dataclass(frozen=True, slots=True)
class Aftermath:
    """What the GPU did during and after the calls of a finding. See `Idle` for the terms."""

    drained: int
    was_idle: int
    idle_ns: int
    explained_ns: int


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    functions: tuple[str, ...]
    where: str
    other_places: int  # Polling and event churn are summed over all places.
    count: int
    total_ns: int  # The host time inside the calls. No call belongs to two findings.
    worst: int  # The index of the call that cost the most.
    aftermath: Aftermath | None  # None if the calls do not wait, or the trace does not show it.


def host_waits(trace: Trace) -> Mask:
    """Selects the calls that wait for the GPU by design. A copy within the GPU does not wait."""
    is_copy = trace.is_call("copy") & (trace.call_work != Work.DEVICE_COPY)
    return is_copy | trace.is_call("synchronize", "device_synchronize")


def pageable_copies(trace: Trace) -> Mask:
    return trace.is_call("copy", "async_copy") & (trace.call_work == Work.PAGEABLE_COPY)


def unclassified_copies(trace: Trace) -> Mask:
    """Selects the copies for which the trace does not say whether the memory is pageable."""
    return trace.is_call("copy", "async_copy") & np.isin(trace.call_work, [NONE, Work.HOST_COPY])


def may_block(trace: Trace) -> Mask:
    return host_waits(trace) | pageable_copies(trace) | trace.is_call("allocation")


def find(trace: Trace, idle: Idle, by_program: Mask) -> list[Finding]:
    """Returns the findings with the most host time first."""
    pageable, device_wide = pageable_copies(trace), trace.is_call("device_synchronize")
    blocked = idle.drained | (trace.calls.duration >= SLOW_ALLOCATION_NS)
    stalls: dict[Kind, Mask] = {
        "host_wait": host_waits(trace) & ~pageable & ~device_wide,
        "device_synchronize": device_wide & by_program,
        "pageable_copy": pageable,
        "blocking_allocation": trace.is_call("allocation") & blocked,
    }
    habits: dict[Kind, Mask] = {"polling": _polling(trace), "event_churn": _churn(trace)}
    found = [each for kind, calls in stalls.items() for each in _by_place(trace, idle, kind, calls)]
    found += [_overall(trace, kind, calls) for kind, calls in habits.items() if calls.any()]
    return sorted(found, key=lambda finding: -finding.total_ns)


def _by_place(trace: Trace, idle: Idle, kind: Kind, selected: Mask) -> Iterator[Finding]:
    groups = defaultdict[tuple[str, int], list[int]](list)
    indexes, calls = np.flatnonzero(selected), trace.calls[selected]
    for index, place, name in zip(indexes.data, places(trace, calls), calls.name.data, strict=True):
        groups[place, name].append(index)
    for (place, name), members in groups.items():
        own = np.array(members)
        durations = trace.calls[own].duration
        yield Finding(
            kind,
            (trace.functions[name],),
            place,
            0,
            len(own),
            int(durations.sum()),
            int(own[(durations + idle.explained[own]).argmax()]),
            _aftermath(idle, own),
        )


def _aftermath(idle: Idle, calls: Ints) -> Aftermath | None:
    if (idle.device[calls] == NONE).any():
        return None
    columns = (idle.drained, idle.was_idle, idle.after, idle.explained)
    return Aftermath(*(int(column[calls].sum()) for column in columns))


def _overall(trace: Trace, kind: Kind, selected: Mask) -> Finding:
    calls = trace.calls[selected]
    by_place = Counter(places(trace, calls))
    return Finding(
        kind,
        tuple(sorted(trace.functions[name] for name in np.unique(calls.name))),
        by_place.most_common(1)[0][0],
        len(by_place) - 1,
        len(calls),
        int(calls.duration.sum()),
        int(np.flatnonzero(selected)[calls.duration.argmax()]),
        None,
    )


def _polling(trace: Trace) -> Mask:
    """A thread that does nothing but query, such as NCCL's watchdog, counts too."""
    is_query = trace.is_call("query")
    starts_thread = np.diff(trace.calls.lane, prepend=NONE) != 0
    run = np.cumsum(starts_thread | ~(is_query | trace.is_call("other")))
    lengths = np.bincount(run, weights=is_query)
    return np.asarray(is_query & (lengths[run] >= MIN_QUERIES))


def _churn(trace: Trace) -> Mask:
    created, destroyed = trace.is_call("event_create"), trace.is_call("event_destroy")
    first, last = trace.span
    pairs = min(int(created.sum()), int(destroyed.sum()))
    is_frequent = pairs >= max(_MIN_CHURN, _MIN_CHURN_PER_SECOND * (last - first) / 1e9)
    return (created | destroyed) & is_frequent
