"""The caching allocator and its history. Names and arguments follow torch.cuda.memory."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from streamgauge._runtime import memory as _native

if TYPE_CHECKING:
    from streamgauge._runtime import _DeviceLike

Allocation = _native.Allocation
allocate = _native.allocate  # A Python wrapper would appear in every recorded stack trace.
empty_cache = _native.empty_cache
memory_snapshot = _native.memory_snapshot
memory_stats = _native.memory_stats
reset_peak_memory_stats = _native.reset_peak_memory_stats
set_memory_limit = _native.set_memory_limit


def memory_allocated(device: _DeviceLike = None) -> int:
    """Returns the bytes in live allocations. Sizes are rounded up to a multiple of 512."""
    return memory_stats(device)["allocated_bytes"]


def memory_reserved(device: _DeviceLike = None) -> int:
    """Returns the bytes reserved on the device: allocated, waiting for an event, or cached."""
    return memory_stats(device)["reserved_bytes"]


def max_memory_allocated(device: _DeviceLike = None) -> int:
    """Returns the peak of `memory_allocated` since startup or `reset_peak_memory_stats`."""
    return memory_stats(device)["peak_allocated_bytes"]


def max_memory_reserved(device: _DeviceLike = None) -> int:
    """Returns the peak of `memory_reserved` since startup or `reset_peak_memory_stats`."""
    return memory_stats(device)["peak_reserved_bytes"]


def record_memory_history(
    enabled: Literal["state", "all"] | bool | None = "all",
    context: Literal["state", "alloc", "all"] | None = "all",
    stacks: Literal["python", "all"] = "python",
    max_entries: int = 100_000,
    *,
    clear_history: bool = False,
) -> None:
    """Starts, reconfigures or stops recording the allocator's history on every device.

    Args:
        enabled: "all" or True records a trace of every action. "state" keeps only the stacks of
            live allocations. None or False stops recording. The last three values discard the
            trace, so dump it first.
        context: Which stacks to keep. "state" keeps those of live allocations. "alloc" also keeps
            those of allocations in the trace, and "all" adds those of frees. None keeps no stacks.
        stacks: "python" records Python frames, and "all" adds native frames.
        max_entries: The maximum length of each device's trace. The newest entries are kept.
        clear_history: Whether to discard the existing trace.
    """
    if isinstance(enabled, bool):
        enabled = "all" if enabled else None
    if not isinstance(max_entries, int) or max_entries < 1:
        raise ValueError(f"max_entries must be a positive integer, not {max_entries!r}")
    _native.record_history(
        _choice_index("enabled", enabled, (None, "state", "all")),
        _choice_index("context", context, (None, "state", "alloc", "all")),
        _choice_index("stacks", stacks, ("python", "all")),
        min(max_entries, sys.maxsize),
        clear_history,
    )


def dump_memory_snapshot(
    path: str | os.PathLike[str] = "dump_snapshot.pickle", device: _DeviceLike = None
) -> None:
    """Writes `memory_snapshot(device)` as a pickle that PyTorch's memory viewers read.

    The file is written atomically. Raises Error if it cannot be written.
    """
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"a path cannot contain a null character: {path!r}")
    _native.dump_snapshot(encoded, device)


def plot_memory_history(
    path: str | os.PathLike[str], snapshot: Mapping[str, Any] | None = None
) -> None:
    """Plots each stream's memory use over time, and saves the plot as a .png or .svg file.

    `snapshot` is a result of `memory_snapshot`. By default a new snapshot is taken.
    """
    from streamgauge.analysis.memory.timeline import timelines
    from streamgauge.render.figures.memory import memory_figure

    path = Path(path)
    if path.suffix not in (".png", ".svg"):
        raise ValueError(f"unknown image format: the name of {path} must end with .png or .svg")
    streams = timelines(memory_snapshot() if snapshot is None else snapshot)
    if not streams:
        raise ValueError("the snapshot has no trace; call record_memory_history() first")
    picture = memory_figure(streams)
    path.write_bytes(picture.png if path.suffix == ".png" else picture.svg)


def _choice_index(name: str, value: object, choices: tuple[str | None, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)
