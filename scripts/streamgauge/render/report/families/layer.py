"""layer/*: the cost that each layer between a program and the driver adds to a call."""

from itertools import pairwise

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import added_cost, compare, listing, measurement
from streamgauge.render.report.plots.ranges import Ranges, by_subfamily

_NATIVE = {  # From the lowest layer to the highest.
    "driver": "the driver API",
    "runtime": "the runtime API",
    "concrete": "the concrete type",
    "generic": "the generic handle",
}
_PYTHON = ("python", "torch_cuda", "torch_generic")


def _native_layers(device: MeasuredDevice) -> str:
    """Each case alternates with the next higher layer, so its counter resolves a nanosecond."""
    steps = [
        f"{_NATIVE[upper]} adds {added_cost(added)}"
        for lower, upper in pairwise(_NATIVE)
        if (added := device.values(f"{upper}_adds_ns").get(f"layer/query/{lower}"))
    ]
    return listing("In a query,", *steps)


def _python_or_native(device: MeasuredDevice) -> str | None:
    if pair := compare(device, "layer/query/runtime", "layer/query/torch_cuda"):
        return pair.sentence(
            f"A query takes {pair.a} through the runtime API and {pair.b} through torch.cuda"
        )
    if pair := compare(device, "layer/query/generic", "layer/query/python"):
        return pair.sentence(f"A query takes {pair.a} from C++ and {pair.b} from Python")
    return _native_layers(device)


def _current_stream(device: MeasuredDevice) -> str:
    time = measurement(device, "layer/current_stream/generic")
    return time and f"Looking up the current stream takes {time} in C++"


_CALLS = ("query", "record", "wait", "synchronize")

TITLE = "API layers"
PLOTS = [
    Ranges(
        "layer",
        [f"layer/{call}/{layer}" for call in _CALLS for layer in (*_NATIVE, *_PYTHON)],
        _python_or_native,
        group=by_subfamily,
        note=_native_layers,
    ),
    Ranges(
        "layer-current-stream",
        [*(f"layer/current_stream/{layer}" for layer in ("generic", *_PYTHON)), "layer/*"],
        _current_stream,
        group=by_subfamily,
    ),
]
