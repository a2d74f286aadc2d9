"""Cases that time a call from Python, through streamgauge's bindings and PyTorch's two APIs.

Every layer runs the same statement on objects in the same state, so only the layer differs.
"""

import statistics
import time
import timeit
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import streamgauge

BATCH = 256  # Calls between two clock readings, as in the C++ cases of the layer family.
WARM_UP_FRACTION = 0.2
MIN_SAMPLES = 5
OLDEST_TORCH = "2.7"  # The first version in which a torch.Stream can be made current.


@dataclass(frozen=True, slots=True)
class Interface:
    """One API's streams and events on the current device."""

    stream: Callable[[], Any]
    event: Callable[[], Any]
    current_stream: Callable[[], Any]
    make_current: Callable[[Any], AbstractContextManager[object]]
    launch: Callable[[], object]  # Launches on the current stream.


@dataclass(frozen=True, slots=True)
class Layer:
    name: str
    through: str
    skip: Callable[[str], str | None]
    open: Callable[[str], Interface]


@dataclass(frozen=True, slots=True)
class Operation:
    name: str
    statement: str
    description: str


@dataclass(frozen=True, slots=True)
class Cost:
    call_ns: float
    loop_ns: float  # One iteration of an empty loop. It has been subtracted from `call_ns`.
    calls: int


def why_no_runtime(_device: str = "") -> str | None:
    try:
        import_module("streamgauge._runtime")
    except ImportError as error:
        return str(error)
    return None


def _streamgauge(device: str) -> Interface:
    streamgauge.set_device(device)
    return Interface(
        streamgauge.Stream,
        streamgauge.Event,
        streamgauge.current_stream,
        lambda stream: stream,
        lambda: streamgauge.current_stream().launch(),
    )


def _why_no_torch(device: str) -> str | None:
    if not device.startswith("cuda:"):
        return f"PyTorch has no streams on {device}; its CPU streams do nothing"
    try:
        import torch
    except ModuleNotFoundError as error:
        return f"PyTorch is not installed ({error}); pip install 'streamgauge[torch]'"
    except (ImportError, OSError) as error:
        return f"PyTorch does not load: {error}"
    if torch.__version__ < OLDEST_TORCH:  # TorchVersion compares as a version, not as text.
        return f"PyTorch {torch.__version__} is too old; use {OLDEST_TORCH} or later"
    if torch.version.cuda is None:
        return f"PyTorch {torch.__version__} was built without CUDA"
    if not torch.cuda.is_available():
        return f"PyTorch {torch.__version__} (CUDA {torch.version.cuda}) cannot use this driver"
    return None


def _torch_cuda(device: str) -> Interface:
    import torch

    torch.cuda.set_device(device)
    return Interface(
        torch.cuda.Stream,
        torch.cuda.Event,
        torch.cuda.current_stream,
        torch.cuda.stream,
        lambda: torch.zeros(1, device=device),
    )


def _torch_generic(device: str) -> Interface:
    import torch

    torch.get_device_module(device).set_device(device)
    return Interface(
        lambda: torch.Stream(device),
        lambda: torch.Event(device, enable_timing=False),  # PyTorch 2.7 enables it by default.
        torch.accelerator.current_stream,
        lambda stream: stream,
        lambda: torch.zeros(1, device=device),
    )


LAYERS = (
    Layer("python", "streamgauge's Python module", why_no_runtime, _streamgauge),
    Layer("torch_cuda", "torch.cuda", _why_no_torch, _torch_cuda),
    Layer("torch_generic", "torch.Stream and torch.Event", _why_no_torch, _torch_generic),
)
OPERATIONS = (
    Operation("query", "stream.query()", "Query an idle stream that has run work"),
    Operation(
        "record",
        "event.record(stream)",
        "Record an untimed event on an idle stream that has run work",
    ),
    Operation("wait", "stream.wait_event(event)", "Wait for another stream's completed event"),
    Operation(
        "synchronize", "stream.synchronize()", "Synchronize an idle stream that has run work"
    ),
    Operation("current_stream", "current_stream()", "Get the current stream inside a `with` block"),
)
CASES = {f"layer/{op.name}/{layer.name}": (op, layer) for op in OPERATIONS for layer in LAYERS}
# These cases are at revision 2, because revision 1 could use a timed event.
REVISED = ("layer/record/torch_generic", "layer/wait/torch_generic")


def measure(statement: str, interface: Interface, seconds: float) -> Cost:
    """Returns the median over batches, after subtracting an empty loop timed before each one."""
    stream, other, event = interface.stream(), interface.stream(), interface.event()
    for used in stream, other:
        with interface.make_current(used):
            interface.launch()
    if "event" in statement:
        event.record(other)  # PyTorch creates the event only when it is first recorded.
    stream.synchronize()
    other.synchronize()

    # Local variables keep global lookups out of the timed statement.
    setup = "stream, event, current_stream = objects"
    scope = {"objects": (stream, event, interface.current_stream)}
    calls, loop = (timeit.Timer(s, setup, time.perf_counter_ns, scope) for s in (statement, "pass"))

    def sample_for(duration: float) -> list[tuple[float, float]]:
        samples: list[tuple[float, float]] = []
        end = time.perf_counter() + duration
        while len(samples) < MIN_SAMPLES or time.perf_counter() < end:
            calls.timeit(1)
            samples.append((loop.timeit(BATCH) / BATCH, calls.timeit(BATCH) / BATCH))
            stream.synchronize()
        return samples

    with interface.make_current(stream):
        sample_for(seconds * WARM_UP_FRACTION)
        samples = sample_for(seconds * (1 - WARM_UP_FRACTION))
    call_ns = statistics.median(full - empty for empty, full in samples)
    if call_ns <= 0:
        raise RuntimeError("the call cannot be distinguished from an empty loop")
    return Cost(call_ns, statistics.median(empty for empty, _ in samples), len(samples) * BATCH)
