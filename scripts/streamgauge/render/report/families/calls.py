"""The four calls: query, record, wait and synchronize. A report always asks about these."""

from streamgauge.analysis.report.answers import ERROR_CASES, TOLERANCE, ErrorCurve
from streamgauge.render.numbers import duration, percent
from streamgauge.render.report.answers import Flag, Question
from streamgauge.render.report.charts import PROCESS_CPU, Family, Ranges, Scale
from streamgauge.render.report.clauses import Cost, Costs, Extra, Said
from streamgauge.render.report.subject import Subject

WITHIN = f"within {TOLERANCE:.0%}"
METHODS = {
    "gated": "events behind a gate",
    "ungated": "events without a gate",
    "host_clock": "host clock and synchronize",
}


def shortest(curve: ErrorCurve) -> str:
    if not curve.shortest:
        last = curve.readings[-1]
        return f"none ({duration(last.work_ns)} is off by {percent(last.error.median)})"
    length = duration(curve.shortest.work_ns)
    return f"{length} (the shortest tried)" if curve.shortest is curve.readings[0] else length


def _shortest_interval(subject: Subject) -> Said | None:
    parts = [f"{shortest(c)} by {METHODS.get(m, m)}" for m, c in subject.curves.items()]
    good = [curve.shortest.work_ns for curve in subject.curves.values() if curve.shortest]
    return Said("; ".join(parts), duration(min(good)) if good else "none") if parts else None


_QUERIES = {
    "query/stream/idle": "{} on an idle stream",
    "query/stream/busy": "{} on a busy stream",
    "query/event/complete": "{} on a complete event",
    "query/event/pending": "{} on a pending event",
}
_NO_LAUNCH = Cost("on a complete event that followed no launch, {}", "query/event/no_launch")
QUERY = Family(
    "query",
    [
        Question(
            "What does a query cost?",
            "Query of an idle stream",
            [Costs("", _QUERIES), _NO_LAUNCH],
            needs=list(_QUERIES),
        )
    ],
    [Ranges("query", ["query/*"], Cost("a query of an idle stream takes {}", "query/stream/idle"))],
)

_RECORDS = {
    "timing/record/untimed": "{} for an untimed event",
    "timing/record/timed": "{} for a timed event",
}
_TIMING_FLAG = Extra("a timed record takes {by} than an untimed one", *_RECORDS)
TIMING = Family(
    "timing",
    [
        Question(
            "What does a record cost?",
            "Untimed record",
            [Costs("", _RECORDS)],
            needs=list(_RECORDS),
        ),
        Question(
            "What does the timing flag cost?",
            "Timing flag, per record",
            [Extra("{by} for each record", *_RECORDS)],
            [Flag("cudaEventDisableTiming", _TIMING_FLAG)],
            needs=list(_RECORDS),
        ),
        Question(
            f"What is the shortest interval that can be timed {WITHIN}?",
            f"Shortest time read {WITHIN}",
            [_shortest_interval],
            needs=[f"{ERROR_CASES}*"],
        ),
    ],
    [Ranges("timing", ["timing/*"], _TIMING_FLAG)],
)

_WAITS = {
    "wait/enqueue/pending": "{} to enqueue on a pending event",
    "wait/enqueue/complete": "{} on a complete event",
}
_CHAINS = ("wait/same_stream", "wait/hop")
WAIT = Family(
    "wait",
    [
        Question(
            "What does a wait cost?",
            "Wait on a pending event",
            [Costs("", _WAITS)],
            needs=list(_WAITS),
        ),
        Question(
            "What does a cross-stream hop cost?",
            "Hop, beyond stream order",
            [
                Extra(
                    "{by} than stream order: {b} a launch across two streams, {a} on one", *_CHAINS
                ),
                Cost("through the host, {}", "wait/through_host"),
            ],
            needs=_CHAINS,
        ),
    ],
    [
        Ranges(
            "wait",
            ["wait/*"],
            Extra("a hop between streams takes {by} than stream order", *_CHAINS),
        )
    ],
)

_ROUND_TRIP = Cost("an empty launch and a stream synchronize take {}", "sync/round_trip")
SYNC = Family(
    "sync",
    [
        Question(
            "What does synchronize cost?",
            "Launch and synchronize",
            [_ROUND_TRIP],
            needs=["sync/round_trip"],
        )
    ],
    [Ranges("sync", ["sync/*"], _ROUND_TRIP, [Scale(), PROCESS_CPU])],
)
