"""Finds the changes to a CUDA program that a run shows to be worth making."""

from dataclasses import dataclass

from streamgauge.analysis.statistics import summary
from streamgauge.results.model import Result


@dataclass(frozen=True, slots=True)
class Change:
    """A way to use CUDA, and the two cases that measure a program with and without it."""

    action: str
    per: str  # Continues the phrase "saves 2 µs".
    with_it: str
    without_it: str
    counter: str = ""  # What is saved, if it is not the time of the cases.
    drawback: str = ""  # Describes the extra time of `with_it`, as in "but adds 2 µs of ...".


@dataclass(frozen=True, slots=True)
class Advice:
    change: Change
    saved_ns: float
    added_ns: float  # The size of the change's drawback, or 0 if the run shows none.


CHANGES = (
    Change(
        "Create events with cudaEventDisableTiming",
        "per record",
        "timing/record/untimed",
        "timing/record/timed",
    ),
    Change(
        "Order streams with cudaStreamWaitEvent, not by synchronizing the host",
        "per dependency",
        "wait/hop",
        "wait/through_host",
    ),
    Change("Reuse events from a pool", "per event", "create/event/pooled", "create/event/untimed"),
    Change(
        "Capture forks and joins in a CUDA graph",
        "of device time per fork and join",
        "dependency/diamond/graph",
        "dependency/diamond/untimed",
    ),
    Change(
        "Poll a counter that cuStreamWriteValue32 sets, not an event",
        "per query of complete work",
        "flag/query_complete/value",
        "flag/query_complete/event",
    ),
    Change(
        "Allocate with cudaMallocAsync, not cudaMalloc",
        "per allocation and free",
        "memory/allocate_free/cuda_malloc_async",
        "memory/allocate_free/cuda_malloc",
    ),
    Change(
        "Create streams with cudaStreamNonBlocking",
        "per cudaMemcpy while a stream has 1 ms of work",
        "launch/while_busy/memcpy",
        "launch/while_busy/memcpy_blocking_stream",
    ),
    Change(
        "Copy from pinned memory",
        "of host time per cudaMemcpyAsync of 4 KiB",
        "launch/while_busy/copy",
        "launch/while_busy/copy_from_pageable",
    ),
    Change(
        "Set CUDA_DEVICE_MAX_CONNECTIONS=32",
        "when 32 streams each run 400 µs of work",
        "overlap/connections/32",
        "overlap/connections/8",
    ),
    Change(
        "Create urgent streams with cudaStreamCreateWithPriority",
        "per launch and synchronize on a full GPU",
        "overlap/priority/high",
        "overlap/priority/same",
    ),
    Change(
        "Create events with cudaEventBlockingSync to free the core",
        "of CPU time per wait of 1 ms",
        "wake/block/1ms",
        "wake/spin/1ms",
        counter="cpu_ns",
        drawback="wake-up latency",
    ),
    Change(
        "Call cudnnSetStream before every cuDNN call",
        "on two concurrent LSTMs",
        "lstm/two_streams/current_stream",
        "lstm/two_streams/default_stream",
    ),
)


def advise(result: Result) -> list[Advice]:
    """Returns the changes that give a clear gain, largest first. Only CUDA can show such a gain."""
    if result.context.backend != "cuda" or result.context.launch_blocking:
        return []
    times, counters, found = summary.times(result), summary.counters(result), []
    failed = {case.name for case in result.cases.values() if case.errors}
    for change in CHANGES:
        if failed & {change.with_it, change.without_it}:
            continue
        values = counters.get(change.counter, {}) if change.counter else times
        better, worse = values.get(change.with_it), values.get(change.without_it)
        if better and worse and better.against(worse) == "less":
            added = times[change.with_it].median - times[change.without_it].median
            found.append(Advice(change, worse.median - better.median, max(added, 0)))
    return sorted(found, key=lambda advice: -advice.saved_ns)
