"""lstm/*: the effect of running a library on the current stream, with an LSTM as the example."""

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import compare
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges


def _two_lstms(device: MeasuredDevice) -> str | None:
    pair = compare(device, "lstm/two_streams/current_stream", "lstm/two_streams/default_stream")
    return pair and pair.sentence(
        f"Two LSTMs take {pair.a} on their own streams and {pair.b} on the default stream"
    )


def _set_stream(device: MeasuredDevice) -> str | None:
    pair = compare(device, "lstm/set_stream/same", "lstm/set_stream/other")
    return pair and pair.sentence(
        f"Setting the library's stream takes {pair.a} for the same stream and {pair.b} for another"
    )


TITLE = "A library on the current stream"
PLOTS = [
    Ranges("lstm", ["lstm/two_streams/*"], _two_lstms, [Scale("Time until both are complete")]),
    Ranges("lstm-set-stream", ["lstm/set_stream/*"], _set_stream),
]
