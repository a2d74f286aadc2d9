"""What a call costs from Python: through our bindings, and through PyTorch's two interfaces.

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

BATCH = 256  # calls between two readings of the clock, as in the layers that C++ measures
WARM_UP_SHARE = 0.2
FEWEST_SAMPLES = 5
OLDEST_TORCH = "2.7"  # whose torch.Stream can be made current


@dataclass(frozen=True, slots=True)
class Interface:
    """One way to reach streams and events, on the current device."""

    stream: Callable[[], Any]
    event: Callable[[], Any]
    current_stream: Callable[[], Any]
    make_current: Callable[[Any], AbstractContextManager[object]]
    launch: Callable[[], object]  # on the current stream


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
    loop_ns: float  # for each turn of an empty loop; `call_ns` is without it
    calls: int


def why_no_runtime(_device: str = "") -> str | None:
    try:
        import_module("streamgauge._runtime")
    except ImportError as error:
        return str(error)
    return None


def _ours(device: str) -> Interface:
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
        return f"PyTorch has no streams on {device}; those of its CPU do nothing"
    try:
        import torch
    except ModuleNotFoundError as error:
        return f"PyTorch is not installed ({error}); pip install 'streamgauge[torch]'"
    except (ImportError, OSError) as error:
        return f"PyTorch does not load: {error}"
    if torch.__version__ < OLDEST_TORCH:  # its class compares as versions do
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
        lambda: torch.Event(device, enable_timing=False),  # timed by default in PyTorch 2.7
        torch.accelerator.current_stream,
        lambda stream: stream,
        lambda: torch.zeros(1, device=device),
    )


LAYERS = (
    Layer("python", "streamgauge's Python module", why_no_runtime, _ours),
    Layer("torch_cuda", "torch.cuda", _why_no_torch, _torch_cuda),
    Layer("torch_generic", "torch.Stream and torch.Event", _why_no_torch, _torch_generic),
)
OPERATIONS = (
    Operation("query", "stream.query()", "A query of a used, drained stream"),
    Operation("record", "event.record(stream)", "An untimed record on a used, drained stream"),
    Operation("wait", "stream.wait_event(event)", "A wait on another stream's complete event"),
    Operation("synchronize", "stream.synchronize()", "A synchronize of a used, drained stream"),
    Operation("current_stream", "current_stream()", "Asking for the current stream, inside `with`"),
)
CASES = {f"layer/{what.name}/{how.name}": (what, how) for what in OPERATIONS for how in LAYERS}
REVISED = ("layer/record/torch_generic", "layer/wait/torch_generic")  # 1 could use a timed event


def measure(statement: str, interface: Interface, seconds: float) -> Cost:
    """The median over batches, each less an empty loop that was timed just before it."""
    stream, other, event = interface.stream(), interface.stream(), interface.event()
    for used in stream, other:
        with interface.make_current(used):
            interface.launch()
    if "event" in statement:
        event.record(other)  # PyTorch creates an event at its first record, and not before
    stream.synchronize()
    other.synchronize()

    # As locals, so that the statement looks up no global.
    setup = "stream, event, current_stream = objects"
    scope = {"objects": (stream, event, interface.current_stream)}
    calls, loop = (timeit.Timer(s, setup, time.perf_counter_ns, scope) for s in (statement, "pass"))

    def sample_for(duration: float) -> list[tuple[float, float]]:
        samples: list[tuple[float, float]] = []
        end = time.perf_counter() + duration
        while len(samples) < FEWEST_SAMPLES or time.perf_counter() < end:
            calls.timeit(1)
            samples.append((loop.timeit(BATCH) / BATCH, calls.timeit(BATCH) / BATCH))
            stream.synchronize()
        return samples

    with interface.make_current(stream):
        sample_for(seconds * WARM_UP_SHARE)
        samples = sample_for(seconds * (1 - WARM_UP_SHARE))
    call_ns = statistics.median(full - empty for empty, full in samples)
    if call_ns <= 0:
        raise RuntimeError("the cost does not stand out from that of an empty loop")
    return Cost(call_ns, statistics.median(empty for empty, _ in samples), len(samples) * BATCH)
