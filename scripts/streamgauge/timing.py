"""Times your own work on a device, without the host's launch gaps."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from streamgauge._runtime import ExternalStream, Stream, current_stream, timing
from streamgauge.render.numbers import duration


@dataclass(frozen=True, slots=True)
class TimeReport:
    """What `time` found. Print it to see the notes too."""

    median_ns: float  # device time of one call, with the empty pair taken off its batch
    spread_ns: float  # the interquartile range of that over the batches
    empty_pair_ns: float  # what two timestamps read with nothing between them
    batch: int
    samples: int
    gated: bool  # if not, the times include the host's launch gaps
    blocked: bool  # one call did not return behind a gate, which is why it is not gated
    notes: tuple[str, ...]

    def __str__(self) -> str:
        figures = (
            f"{duration(self.median_ns)} a call (interquartile range {duration(self.spread_ns)}; "
            f"{self.samples} batches of {self.batch}; empty pair {duration(self.empty_pair_ns)})"
        )
        return "\n".join([figures, *self.notes])


def time(
    fn: Callable[[], object],
    stream: Any = None,
    *,
    warm_up: int = 3,
    samples: int = 21,
    batch: int = 0,
) -> TimeReport:
    """Calls `fn` many times with `stream` current, and times what it queues there.

    Args:
        fn: Queues the work, and should not wait for it.
        stream: Ours, PyTorch's, CuPy's or cuda.core's. By default PyTorch's current stream if
            PyTorch has started CUDA, and otherwise our own current stream.
        warm_up: Calls before any gate is shut; at least 1, which loads the kernels.
        samples: Batches that are timed.
        batch: Calls between two timestamps. 0 chooses enough for about 1 ms, and at most 32.
    """
    ours, made_current = _adopt(stream)
    with made_current:
        return TimeReport(**timing.time(fn, ours, warm_up, samples, batch))


def _adopt(stream: Any) -> tuple[Stream, AbstractContextManager[object]]:
    """Returns the stream as ours, and a context in which it is current for its own library."""
    torch = sys.modules.get("torch")
    if stream is None:
        on_gpu = torch is not None and torch.cuda.is_initialized()
        stream = torch.cuda.current_stream() if torch and on_gpu else current_stream()
    if torch and isinstance(stream, torch.Stream) and stream.device.type == "cuda":
        # A generic torch.Stream does not give its handle, and no PyTorch stream can be entered
        # twice, so the caller's object is not used.
        stream = torch.cuda.Stream(
            stream_id=stream.stream_id,
            device_index=stream.device_index,
            device_type=stream.device_type,
        )
        return ExternalStream(stream), torch.cuda.stream(stream)
    ours = stream if isinstance(stream, Stream) else ExternalStream(stream)
    return ours, stream if isinstance(stream, AbstractContextManager) else nullcontext()
