"""dependency/*: the device time that dependencies between streams add."""

from streamgauge.analysis.report.sweeps import stays_above
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import Pair, amount, axis_value, compare
from streamgauge.render.report.plots.panel import Scale
from streamgauge.render.report.plots.ranges import Ranges, by_subfamily
from streamgauge.render.report.plots.sweep import Sweep

_SECOND_STREAM = "dependency/second_stream/{length}"


def _ping_pongs(device: MeasuredDevice) -> Pair | None:
    return compare(device, "dependency/ping_pong/untimed", "dependency/ping_pong/timed")


def _ping_pong(device: MeasuredDevice) -> str | None:
    pair = _ping_pongs(device)
    return pair and pair.sentence(
        f"A ping-pong between two streams takes {pair.a} with untimed events "
        f"and {pair.b} with timed events"
    )


def _connections(device: MeasuredDevice) -> str | None:
    one, many = (f"dependency/ping_pong/connections_{n}" for n in (1, 32))
    pair = compare(device, one, many, expected=None)
    return pair and pair.sentence(
        f"A ping-pong takes {pair.a} with one hardware queue and {pair.b} with 32"
    )


def _busy_streams(device: MeasuredDevice) -> str | None:
    if not (hop := device.values("hop_ns").get("dependency/crossed/untimed")):
        return None
    cost = amount(hop) if hop.is_clear_of_zero else "no clear cost"
    return f"A hop between two busy streams adds {cost}."


def _second_stream(device: MeasuredDevice) -> str | None:
    if not (points := device.sweep(_SECOND_STREAM, "speedup")):
        return None
    if not (first := stays_above(points, 1)):
        return f"A second stream does not clearly help for tasks of {axis_value(points[-1])}."
    limit = " (the shortest tested)" if first is points[0] else ""
    return f"A second stream helps for tasks of {axis_value(first)}{limit} or longer."


TITLE = "Dependencies between streams"
PLOTS = [
    Ranges(
        "dependency",
        ["dependency/*/untimed", "dependency/*/timed", "dependency/*"],
        _ping_pong,
        [Scale("Time per repetition")],
        group=by_subfamily,
    ),
    Ranges(
        "dependency-connections",
        ["dependency/ping_pong/connections_*"],
        _connections,
        [Scale("Time per repetition")],
    ),
    Ranges(
        "dependency-crossed",
        ["dependency/crossed/*"],
        _busy_streams,
        [Scale("Time per repetition"), Scale("Concurrent tasks", "overlap")],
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
