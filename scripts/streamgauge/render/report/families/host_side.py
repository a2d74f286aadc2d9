"""What the host pays: to launch, to poll, to create, and to be woken."""

from streamgauge.render.numbers import count, short_list
from streamgauge.render.report.answers import Flag, Question
from streamgauge.render.report.charts import PROCESS_CPU, Family, Ranges, Scale, Sweep
from streamgauge.render.report.clauses import P50, Cost, Costs, Said, Versus
from streamgauge.render.report.subject import Subject

_ONE_CALL = Scale("Time of one call", P50)


def _blocking_calls(subject: Subject) -> Said | None:
    tried = {
        n.rpartition("/")[2]: v
        for n, v in subject.values("blocks").items()
        if n.startswith("launch/while_busy/")
    }
    if not tried:
        return None
    blocking = [name for name, blocks in tried.items() if blocks.median >= 0.5]
    share = f"{len(blocking) or 'none'} of {count(len(tried), 'call')}"
    text = f"{share} {'block' if blocking[1:] else 'blocks'} behind a busy stream"
    return Said(f"{text}: {short_list(blocking)}" if blocking else text, share)


_LAUNCH = Costs(
    "",
    {
        "launch/enqueue": "{} to enqueue",
        "launch/throughput": "{} each in a burst",
        "launch/to_start": "{} until it starts",
        "launch/to_host": "{} from its end to the host",
    },
)
_MEMCPY = Versus(
    "", "launch/while_busy/memcpy", "launch/while_busy/memcpy_blocking_stream", counter="blocks"
)
LAUNCH = Family(
    "launch",
    [
        Question(
            "What does a launch cost?",
            "Enqueue of a launch",
            [_LAUNCH, _blocking_calls],
            [Flag("cudaStreamNonBlocking", _MEMCPY, "to keep cudaMemcpy from blocking")],
        )
    ],
    [
        Ranges("launch", ["launch/*"], Cost("a launch in a burst takes {}", "launch/throughput")),
        Ranges(
            "launch-while-busy",
            ["launch/while_busy/*"],
            _blocking_calls,
            [Scale("Time of the call while a stream is held")],
            remark="blocks",
        ),
    ],
)

_SCAN = Cost("a scan of {at} complete events takes {}", "poll/scan/*")
_BESIDE_POLLS = Versus(
    "a launch takes {a} alone, {b} beside {at} polling",
    "poll/launch_alone",
    "poll/launch_beside_polls/*",
    counter=P50,
)
_SHARED_EVENT = Versus(
    "with {at} polling, a query takes {a} on a thread's own event, {b} on a shared one",
    "poll/own_event/*",
    "poll/one_event/*",
    usual=None,
)
POLL = Family(
    "poll",
    [Question("What does polling cost?", "Scan of complete events", [_SCAN, _BESIDE_POLLS])],
    [
        Sweep("poll", {"poll/scan": ""}, "Events", _SCAN, Scale("Time of a whole scan")),
        Sweep(
            "poll-threads",
            {"poll/own_event": "An event each", "poll/one_event": "One event for all"},
            "Threads",
            _SHARED_EVENT,
            Scale("Time of a query"),
        ),
        Ranges("poll-beside", ["poll/launch_*", "poll/query_*"], _BESIDE_POLLS, [_ONE_CALL]),
    ],
)

_POOL = (
    "a pooled event takes {a}, a new one {b}",
    "create/event/pooled",
    "create/event/untimed",
)
_UNTIMED = Versus("", "create/event/untimed", "create/event/timed", counter=P50)
CREATE = Family(
    "create",
    [
        Question(
            "Should I pool events?",
            "New event over pooled",
            [
                Versus(*_POOL, counter=P50, decides=True),
                Cost("a new stream takes {}", "create/stream/non_blocking", P50),
                Cost("a new context takes {}", "create/context"),
            ],
            [Flag("cudaEventDisableTiming", _UNTIMED)],
        )
    ],
    [
        Ranges(
            "create",
            ["create/*"],
            Versus(*_POOL, counter=P50),
            [Scale(counter=P50)],
            group_by=1,
        )
    ],
)

_WAYS = ("wake/spin/*", "wake/block/*")
_LATENCY = Versus(
    "after {at} of work, spinning wakes in {a}, blocking in {b}", *_WAYS, counter=P50, prefer="1ms"
)
_BURNT = Versus(
    "CPU burnt in {at}: {a} blocking, {b} spinning",
    *reversed(_WAYS),
    counter="cpu_ns",
    prefer="1ms",
)
_CROWD = Versus(
    "with more waiters than cores, the last wakes in {a} if they block, {b} if they spin",
    "wake/crowd/block",
    "wake/crowd/spin",
    counter=P50,
    usual=None,
)
_IDLE = Cost("device synchronize takes {} with {at}, all idle", "wake/idle_device/*")
_WAKE_UP = Scale("Time to wake", P50)
WAKE = Family(
    "wake",
    [
        Question(
            "Spin or block?",
            "Wake-up, block over spin",
            [_LATENCY, _BURNT],
            [Flag("cudaEventBlockingSync", _BURNT, "to free the core")],
        )
    ],
    [
        Ranges(
            "wake",
            ["wake/spin/*", "wake/block/*", "wake/*"],
            _LATENCY,
            [_WAKE_UP, Scale("CPU time, waiter", "cpu_ns")],
            group_by=-1,
        ),
        Ranges("wake-crowd", ["wake/crowd/*"], _CROWD, [_WAKE_UP, PROCESS_CPU]),
        Sweep("wake-idle-device", {"wake/idle_device": ""}, "Streams", _IDLE),
    ],
)
