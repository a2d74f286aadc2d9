"""Computes each stream's memory use over time from a snapshot in PyTorch's format."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The sign with which each action changes the allocated, waiting and reserved bytes.
_ACTIONS = {
    "alloc": (1, 0, 0),
    "free_requested": (-1, 1, 0),
    "free_completed": (0, -1, 0),
    "segment_alloc": (0, 0, 1),
    "segment_free": (0, 0, -1),
}
_STATES = {"active_allocated": 0, "active_pending_free": 1}


@dataclass(frozen=True, slots=True)
class Timeline:
    """One stream's memory use, in bytes. Each value is valid from its time until the next time.

    An allocation counts with its requested size, not with its rounded size.
    """

    device: int
    stream: int
    times_ns: NDArray[np.int64]  # From the snapshot's first entry to shortly after its last.
    allocated: NDArray[np.int64]
    waiting: NDArray[np.int64]  # Freed, but possibly still in use by other streams.
    reserved: NDArray[np.int64]
    out_of_memory_ns: tuple[int, ...]

    @property
    def peak_in_use(self) -> int:
        return int((self.allocated + self.waiting).max())

    @property
    def peak_waiting(self) -> int:
        """The most memory that waited. A free that completed immediately does not count."""
        return int(self.waiting[:-1][np.diff(self.times_ns) > 0].max())

    def outline(self, slices: int) -> NDArray[np.intp]:
        """Returns the indices to plot: those of the highest and last values in each time slice."""
        slice_of = (self.times_ns * (slices / self.times_ns[-1])).astype(int)
        last = np.flatnonzero(np.diff(slice_of, append=-1))
        levels = self.allocated, self.allocated + self.waiting, self.reserved
        highest = (np.lexsort((level, slice_of))[last] for level in levels)
        return np.unique(np.concatenate([[0], last, *highest]))


def timelines(snapshot: Mapping[str, Any]) -> list[Timeline]:
    """Returns the timelines ordered by device and stream. Without a trace, there are none."""
    entries = defaultdict(list)
    for device, trace in enumerate(snapshot["device_traces"]):
        for entry in trace:
            entries[device, entry["stream"]].append(entry)
    times = [entry["time_us"] for own in entries.values() for entry in own]
    if not times:
        return []
    segments = defaultdict(list)
    for segment in snapshot["segments"]:
        segments[segment["device"], segment["stream"]].append(segment)
    start = min(times)
    end = max(times) + max((max(times) - start) // 30, 1)  # Keeps the last values visible.
    return [
        _replay(device, stream, entries[device, stream], segments[device, stream], start, end)
        for device, stream in sorted(entries.keys() | segments.keys())
    ]


def _replay(
    device: int,
    stream: int,
    entries: Sequence[Mapping[str, Any]],
    segments: Sequence[Mapping[str, Any]],
    start: int,
    end: int,
) -> Timeline:
    """Works backwards from the final state, because the ring buffer may have lost old entries."""
    final = np.array([0, 0, sum(segment["total_size"] for segment in segments)])
    for block in (block for segment in segments for block in segment["blocks"]):
        if block["state"] in _STATES:
            final[_STATES[block["state"]]] += block["requested_size"]
    steps = [[sign * e["size"] for sign in _ACTIONS.get(e["action"], (0, 0, 0))] for e in entries]
    sums = np.cumsum([(0, 0, 0), *steps, (0, 0, 0)], axis=0)
    allocated, waiting, reserved = (sums - sums[-1] + final).T
    # The wall clock may have been set back.
    times = np.maximum.accumulate([start, *(entry["time_us"] for entry in entries), end])
    failures = (1000 * (entry["time_us"] - start) for entry in entries if entry["action"] == "oom")
    return Timeline(
        device, stream, 1000 * (times - start), allocated, waiting, reserved, tuple(failures)
    )
