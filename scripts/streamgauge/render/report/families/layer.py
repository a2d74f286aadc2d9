"""layer/*: the cost that each layer between a program and the driver adds to a call."""

from itertools import pairwise

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import amount, compare, listing, measurement
from streamgauge.render.report.plots.ranges import Ranges, by_subfamily

_NATIVE = {  # From the lowest layer to the highest.
    "driver": "the driver API",
    "runtime": "the runtime API",
    "concrete": "the concrete type",
    "generic": "the generic handle",
}
_PYTHON = {"python": "streamgauge", "torch_cuda": "torch.cuda", "torch_generic": "torch.Stream"}


def _native_layers(device: MeasuredDevice) -> str | None:
    """Each case alternates with the next higher layer, so its counter resolves a nanosecond."""
    lowest = next((layer for layer in _NATIVE if f"layer/query/{layer}" in device.times), None)
    if not lowest:
        return None
    steps = [
        f"{_NATIVE[upper]} adds {amount(added) if added.is_clear_of_zero else 'no clear cost'}"
        for lower, upper in pairwise(_NATIVE)
        if (added := device.values(f"{upper}_adds_ns").get(f"layer/query/{lower}"))
    ]
    time = measurement(device, f"layer/query/{lowest}")
    text = f"A query takes {time} through {_NATIVE[lowest]}"
    return listing(f"{text};", *steps) or f"{text}."


def _highest_layer(device: MeasuredDevice) -> str | None:
    if pair := compare(device, "layer/query/runtime", "layer/query/torch_cuda"):
        return pair.difference("A query through torch.cuda", "one through the runtime API")
    if pair := compare(device, "layer/query/generic", "layer/query/python"):
        return pair.difference("A query from Python", "one from C++")
    return _native_layers(device)


def _current_stream(device: MeasuredDevice) -> str:
    time = measurement(device, "layer/current_stream/generic")
    return time and f"Looking up the current stream takes {time} in C++."


def _rows(*calls: str) -> list[str]:
    return [f"layer/{call}/{layer}" for call in calls for layer in (*_NATIVE, *_PYTHON)]


TITLE = "API layers"
PLOTS = [
    Ranges(
        "layer", _rows("query", "record", "wait", "synchronize"), _highest_layer, group=by_subfamily
    ),
    Ranges(
        "layer-current-stream",
        [*_rows("current_stream"), "layer/*"],
        _current_stream,
        group=by_subfamily,
    ),
]
