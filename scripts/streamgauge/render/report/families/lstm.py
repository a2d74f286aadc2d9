"""lstm/*: the effect of running a library on the current stream, with an LSTM as the example."""

from streamgauge.render.report.phrases import Pair, compare, measurement
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges
from streamgauge.render.report.questions import Answer, Option, Question, answer
from streamgauge.render.report.subject import Subject


def _streams(subject: Subject) -> Pair | None:
    return compare(subject, "lstm/two_streams/current_stream", "lstm/two_streams/default_stream")


def _two_lstms(subject: Subject) -> str | None:
    pair = _streams(subject)
    return pair and pair.sentence(
        f"Two LSTMs take {pair.a} on their own streams and {pair.b} on the default stream"
    )


def _set_stream(subject: Subject) -> str:
    time = measurement(subject, "lstm/set_stream/other")
    return time and f"Setting the stream takes {time}."


def _does_it_matter(subject: Subject) -> Answer:
    pair = _streams(subject)
    return answer(_two_lstms(subject), _set_stream(subject), brief=pair and pair.ratio)


QUESTIONS = [
    Question(
        "Does a library's stream matter?",
        "LSTMs, default vs. own streams",
        _does_it_matter,
        [Option("cudnnSetStream", _streams, "before every call")],
    )
]
PLOTS = [
    Ranges("lstm", ["lstm/two_streams/*"], _two_lstms, [Scale("Time until both are complete")]),
    Ranges("lstm-set-stream", ["lstm/set_stream/*"], _set_stream),
]
