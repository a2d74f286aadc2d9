"""What the device pays to keep streams in order, and how many of them it runs at once."""

from streamgauge.analysis.report.sweeps import clears_from, plateau, sweep
from streamgauge.render.numbers import count
from streamgauge.render.report.answers import Flag, Question
from streamgauge.render.report.charts import Family, Ranges, Scale, Sweep
from streamgauge.render.report.clauses import P50, Cost, Said, Versus, amount, first_of, parameter
from streamgauge.render.report.subject import Subject


def _second_stream(subject: Subject) -> Said | None:
    if not (points := sweep(subject.values("speedup"), "dependency/second_stream")):
        return None
    if not (first := clears_from(points, 1)):
        return Said(f"a second stream does not clearly pay for tasks of {parameter(points[-1])}")
    tried = ", the shortest tried" * (first is points[0])
    return Said(f"a second stream pays from tasks of {parameter(first)}{tried}")


def _most_overlap(subject: Subject) -> Said | None:
    if not (points := sweep(subject.values("overlap"), "overlap/streams")):
        return None
    first, last = plateau(points), points[-1]
    text = f"the overlap is {amount(first.value)} with {count(first.at, 'stream')}"
    rest = ", the most tried" if first is last else f", and not clearly more with up to {last.at:,}"
    return Said(text + rest, amount(first.value))


def _queue_depth(subject: Subject) -> Said | None:
    depth, limited = (subject.values(c).get("overlap/queue_depth") for c in ("depth", "limited"))
    if not (depth and limited):
        return None
    if limited.median < 0.5:
        return Said(f"none of {amount(depth)} launches behind a gate blocked")
    return Said(f"a launch blocks after {amount(depth)} others behind a gate")


_PING_PONG = Versus(
    "a ping-pong between two streams takes {a} with untimed events, {b} with timed ones",
    "dependency/ping_pong/untimed",
    "dependency/ping_pong/timed",
)
DEPENDENCY = Family(
    "dependency",
    [
        Question(
            "What does a dependency cost?",
            "Ping-pong, timed over untimed",
            [
                _PING_PONG,
                Cost("as a graph, {}", "dependency/ping_pong/graph"),
                Cost(
                    "between two busy streams, a hop takes {}",
                    "dependency/crossed/untimed",
                    "hop_ns",
                ),
                _second_stream,
            ],
            [Flag("cudaEventDisableTiming", _PING_PONG)],
        )
    ],
    [
        Ranges(
            "dependency",
            ["dependency/*/untimed", "dependency/*/timed", "dependency/*"],
            _PING_PONG,
            [Scale("Time per repetition")],
            group_by=1,
        ),
        Sweep(
            "dependency-second-stream",
            {"dependency/second_stream": ""},
            "Length of each of two tasks",
            _second_stream,
            Scale("Speed-up over one stream", "speedup"),
            par=1,
        ),
    ],
)

_READ = (
    "a counter in pinned memory is read in {a}, an event queried in {b}",
    "flag/query_complete/value",
    "flag/query_complete/event",
)
_VALUE_HOP = Versus(
    "a hop takes {a} by counter, {b} by event", "flag/hop/value", "flag/hop/event", usual=None
)
FLAG = Family(
    "flag",
    [
        Question(
            "Is there something cheaper than an event?",
            "Event query over pinned load",
            [Versus(*_READ, decides=True), _VALUE_HOP],
            [Flag("cuStreamWriteValue32", Versus(*_READ), "for what the host polls")],
        )
    ],
    [Ranges("flag", ["flag/*"], Versus(*_READ), group_by=1)],
)

_AT_ONCE = Scale("Tasks running at once", "overlap")
_DEFAULT_STREAM = Versus(
    "beside the default stream, the overlap is {a} for blocking streams, {b} for non-blocking ones",
    "overlap/default_stream/blocking",
    "overlap/default_stream/non_blocking",
    counter="overlap",
)
_NON_BLOCKING = Cost(
    "beside the default stream, the overlap is {} for non-blocking streams",
    _DEFAULT_STREAM.b,
    "overlap",
)
_CONNECTIONS = Versus(
    "32 streams reach an overlap of {a} with 8 connections, {b} with 32",
    "overlap/connections/8",
    "overlap/connections/32",
    counter="overlap",
)
_PRIORITY = Versus(
    "under load, a launch takes {a} at high priority, {b} at the same",
    "overlap/priority/high",
    "overlap/priority/same",
    counter=P50,
)
OVERLAP = Family(
    "overlap",
    [
        Question(
            "How many streams overlap?",
            "Tasks running at once",
            [_most_overlap, _DEFAULT_STREAM],
            [
                Flag("cudaStreamNonBlocking", _DEFAULT_STREAM),
                Flag("CUDA_DEVICE_MAX_CONNECTIONS=32", _CONNECTIONS),
            ],
        )
    ],
    [
        Sweep("overlap", {"overlap/streams": ""}, "Streams", _most_overlap, _AT_ONCE),
        Ranges(
            "overlap-settings",
            ["overlap/*"],
            first_of(_CONNECTIONS, _DEFAULT_STREAM, _NON_BLOCKING),
            [_AT_ONCE],
            group_by=1,
        ),
        Ranges(
            "overlap-priority",
            ["overlap/priority/*"],
            _PRIORITY,
            [Scale("Launch and synchronize", P50)],
        ),
        Ranges(
            "overlap-queue",
            ["overlap/queue_depth"],
            _queue_depth,
            [Scale("Launches accepted, up to as many as were tried", "depth")],
        ),
    ],
)
