"""flag/*: a counter in pinned memory as an alternative to an event."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import Pair, compare
from streamgauge.render.report.plots.ranges import Ranges, by_subfamily
from streamgauge.render.report.questions import Answer, Option, Question, answer


def _reads(device: MeasuredDevice) -> Pair | None:
    return compare(device, "flag/query_complete/value", "flag/query_complete/event")


def _read_or_query(device: MeasuredDevice) -> str | None:
    pair = _reads(device)
    return pair and pair.sentence(
        f"Reading a counter in pinned memory takes {pair.a} and querying an event takes {pair.b}"
    )


def _is_cheaper(device: MeasuredDevice) -> Answer:
    reads = _reads(device)
    hops = compare(device, "flag/hop/value", "flag/hop/event", expected=None)
    return answer(
        reads and reads.verdict,
        _read_or_query(device),
        hops and hops.sentence(f"A hop takes {hops.a} with a counter and {hops.b} with an event"),
        brief=reads and reads.ratio,
    )


QUESTIONS = [
    Question(
        "Is there something cheaper than an event?",
        "Event query vs. counter read",
        _is_cheaper,
        [Option("cuStreamWriteValue32", _reads, "if the host polls")],
    )
]
PLOTS = [Ranges("flag", ["flag/*"], _read_or_query, group=by_subfamily)]
