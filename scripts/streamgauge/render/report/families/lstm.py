"""lstm/*: the effect of running a library on the current stream, with an LSTM as the example."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import Pair, compare, measurement
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges


def _streams(device: MeasuredDevice) -> Pair | None:
    return compare(device, "lstm/two_streams/current_stream", "lstm/two_streams/default_stream")


def _two_lstms(device: MeasuredDevice) -> str | None:
    pair = _streams(device)
    return pair and pair.sentence(
        f"Two LSTMs take {pair.a} on their own streams and {pair.b} on the default stream"
    )


def _set_stream(device: MeasuredDevice) -> str:
    time = measurement(device, "lstm/set_stream/other")
    return time and f"Setting the stream takes {time}."


TITLE = "A library on the current stream"
PLOTS = [
    Ranges("lstm", ["lstm/two_streams/*"], _two_lstms, [Scale("Time until both are complete")]),
    Ranges("lstm-set-stream", ["lstm/set_stream/*"], _set_stream),
]
