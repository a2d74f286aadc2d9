"""Measures the device time of your own work, excluding the host's gaps between launches."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from streamgauge._runtime import ExternalStream, Stream, current_stream, timing
from streamgauge.render.numbers import duration


@dataclass(frozen=True, slots=True)
class TimeReport:
    """The result of `time`. Printing it shows the measurement and its notes."""

    median_ns: float  # device time per call, after subtracting `empty_pair_ns` from each batch
    spread_ns: float  # the interquartile range of that time across the batches
    empty_pair_ns: float  # the time between two timestamps with no work between them
    batch: int  # calls per batch
    samples: int  # the number of batches
    gated: bool  # if false, the times include the host's gaps between launches
    blocked: bool  # a call blocked behind a closed gate, so the work was timed without one
    notes: tuple[str, ...]
    device: str | None = None  # the name of the device that ran the work

    def __str__(self) -> str:
        summary = (
            f"{duration(self.median_ns)} per call "
            f"(interquartile range {duration(self.spread_ns)}; "
            f"{self.samples} batches of {self.batch}; empty pair {duration(self.empty_pair_ns)})"
        )
        return "\n".join([summary, *self.notes])


def time(
    fn: Callable[[], object],
    stream: Any = None,
    *,
    warm_up: int = 3,
    samples: int = 21,
    batch: int = 0,
    flush_cache: bool = False,
) -> TimeReport:
    """Calls `fn` many times with `stream` as the current stream, and times the queued work.

    Args:
        fn: Queues the work. It should not wait for the work to finish.
        stream: A streamgauge, PyTorch, CuPy or cuda.core stream. Defaults to PyTorch's current
            stream if PyTorch has initialized CUDA, and otherwise to streamgauge's current stream.
        warm_up: The number of calls before the first gate is closed. At least one is required,
            because the first call loads the kernels.
        samples: The number of batches to time.
        batch: The number of calls between two timestamps. With 0, a batch has enough calls to last
            about 1 ms, up to 32.
        flush_cache: Whether to evict the device's caches before each call. The flush is not timed,
            and a batch then has one call.
    """
    adopted, stream_context = _adopt(stream)
    with stream_context:
        fields = timing.time(fn, adopted, warm_up, samples, batch, flush_cache)
    return TimeReport(**fields, device=adopted.device.name)


def _adopt(stream: Any) -> tuple[Stream, AbstractContextManager[object]]:
    """Returns a streamgauge stream, and a context that makes `stream` current in its library."""
    torch = sys.modules.get("torch")
    if stream is None:
        on_gpu = torch is not None and torch.cuda.is_initialized()
        stream = torch.cuda.current_stream() if torch and on_gpu else current_stream()
    if torch and isinstance(stream, torch.Stream) and stream.device.type == "cuda":
        # A generic torch.Stream does not expose its handle, and a PyTorch stream cannot be entered
        # twice. A new object for the same stream avoids both problems.
        stream = torch.cuda.Stream(
            stream_id=stream.stream_id,
            device_index=stream.device_index,
            device_type=stream.device_type,
        )
        return ExternalStream(stream), torch.cuda.stream(stream)
    adopted = stream if isinstance(stream, Stream) else ExternalStream(stream)
    return adopted, stream if isinstance(stream, AbstractContextManager) else nullcontext()
