"""dependency/*: the device time that dependencies between streams add."""

from streamgauge.analysis.report.sweeps import final_gains, peak_and_trough
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import added_cost, amount, axis_value, compare, doubt
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges, by_subfamily
from streamgauge.render.report.plots.sweep import Sweep

_SECOND_STREAM = "dependency/second_stream/{length}"


def _ping_pong(device: MeasuredDevice) -> str | None:
    pair = compare(device, "dependency/ping_pong/untimed", "dependency/ping_pong/timed")
    return pair and pair.sentence(
        f"A ping-pong takes {pair.a} with untimed events and {pair.b} with timed events"
    )


def _connections(device: MeasuredDevice) -> str | None:
    pair = compare(
        device, "dependency/ping_pong/connections_1", "dependency/ping_pong/connections_32"
    )
    return pair and pair.sentence(
        f"A ping-pong takes {pair.a} with one hardware queue and {pair.b} with 32"
    )


def _busy_streams(device: MeasuredDevice) -> str | None:
    hop = device.values("hop_ns").get("dependency/crossed/untimed")
    return f"A hop between two busy streams adds {added_cost(hop)}" if hop else None


def _second_stream(device: MeasuredDevice) -> str | None:
    if not (points := device.sweep(_SECOND_STREAM, "speedup")):
        return None
    best, _ = peak_and_trough(points)
    if gains := final_gains(points, 1):
        helped, gaps = zip(*gains, strict=True)
        if best in helped:
            return (
                f"A second stream helps for tasks of {axis_value(helped[0])} or longer, with a "
                f"speedup of up to {amount(best.value)}{doubt(*gaps)}"
            )
    text = f"The best speedup from a second stream is {amount(best.value)}"
    text += f", for tasks of {axis_value(best)}"
    last = points[-1]
    return text if best is last else f"{text}; for {axis_value(last)}, it is {amount(last.value)}"


TITLE = "Dependencies between streams"
PLOTS = [
    Ranges(
        "dependency",
        ["dependency/*/untimed", "dependency/*/timed", "dependency/*"],
        _ping_pong,
        [Scale("Time of one pattern")],
        group=by_subfamily,
    ),
    Ranges(
        "dependency-connections",
        ["dependency/ping_pong/connections_*"],
        _connections,
        [Scale("Time of one ping-pong")],
    ),
    Ranges(
        "dependency-crossed",
        ["dependency/crossed/*"],
        _busy_streams,
        [Scale("Time of one pattern"), Scale("Overlapping tasks", "overlap")],
    ),
    Sweep(
        "dependency-second-stream",
        {_SECOND_STREAM: ""},
        "Duration of each of the two tasks",
        _second_stream,
        Scale("Speedup over one stream", "speedup"),
        reference=1,
    ),
]
