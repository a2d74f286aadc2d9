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
allocate = _native.allocate  # with no wrapper, which would appear in every stack
empty_cache = _native.empty_cache
memory_snapshot = _native.memory_snapshot
memory_stats = _native.memory_stats
reset_peak_memory_stats = _native.reset_peak_memory_stats
set_memory_limit = _native.set_memory_limit


def memory_allocated(device: _DeviceLike = None) -> int:
    """The bytes in live allocations, each rounded up to a multiple of 512."""
    return memory_stats(device)["allocated_bytes"]


def memory_reserved(device: _DeviceLike = None) -> int:
    """The bytes taken from the device: allocated, waiting for an event, or cached."""
    return memory_stats(device)["reserved_bytes"]


def max_memory_allocated(device: _DeviceLike = None) -> int:
    """The peak of `memory_allocated` since the start or `reset_peak_memory_stats`."""
    return memory_stats(device)["peak_allocated_bytes"]


def max_memory_reserved(device: _DeviceLike = None) -> int:
    """The peak of `memory_reserved` since the start or `reset_peak_memory_stats`."""
    return memory_stats(device)["peak_reserved_bytes"]


def record_memory_history(
    enabled: Literal["state", "all"] | bool | None = "all",
    context: Literal["state", "alloc", "all"] | None = "all",
    stacks: Literal["python", "all"] = "python",
    max_entries: int = 100_000,
    *,
    clear_history: bool = False,
) -> None:
    """Starts, changes or stops the history, on every device.

    enabled: "all" or True traces all that happens. "state" only keeps the stacks of live
        allocations. None or False stops. Anything but "all" drops the trace, so dump it first.
    context: whose stacks are kept. None: nobody's. "state": those of live allocations.
        "alloc": also in the trace. "all": those of frees too.
    stacks: "python", or "all" to add native frames.
    max_entries: for each device. The newest are kept.
    clear_history: drops the trace so far.
    """
    if isinstance(enabled, bool):
        enabled = "all" if enabled else None
    if not isinstance(max_entries, int) or max_entries < 1:
        raise ValueError(f"max_entries must be a whole number from 1, not {max_entries!r}")
    _native.record_history(
        _position("enabled", enabled, (None, "state", "all")),
        _position("context", context, (None, "state", "alloc", "all")),
        _position("stacks", stacks, ("python", "all")),
        min(max_entries, sys.maxsize),
        clear_history,
    )


def dump_memory_snapshot(
    path: str | os.PathLike[str] = "dump_snapshot.pickle", device: _DeviceLike = None
) -> None:
    """Writes `memory_snapshot(device)` as a pickle that PyTorch's memory viewers read.

    The file appears whole or not at all. Raises Error if it cannot be written.
    """
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"a path cannot hold a null character: {path!r}")
    _native.dump_snapshot(encoded, device)


def plot_memory_history(
    path: str | os.PathLike[str], snapshot: Mapping[str, Any] | None = None
) -> None:
    """Draws each stream's memory over time into a .png or .svg file.

    `snapshot` is a result of `memory_snapshot`; by default the present one.
    """
    from streamgauge.analysis.memory_timeline import timelines
    from streamgauge.render.figures.memory import memory_figure

    path = Path(path)
    if path.suffix not in (".png", ".svg"):
        raise ValueError(f"cannot tell the format of {path}; end its name with .png or .svg")
    streams = timelines(memory_snapshot() if snapshot is None else snapshot)
    if not streams:
        raise ValueError("the snapshot has no trace; call record_memory_history() before the work")
    picture = memory_figure(streams)
    path.write_bytes(picture.png if path.suffix == ".png" else picture.svg)


def _position(name: str, value: object, choices: tuple[str | None, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)
