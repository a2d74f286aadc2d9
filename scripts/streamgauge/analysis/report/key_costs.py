"""The few costs that open a report, and the range of their published measurements."""

from dataclasses import dataclass

# They are the sources of the ranges below. docs/reference/reports.md lists each measurement.
PUBLISHED_SOURCES = {
    "QuickRunCUDA": "https://github.com/ademeure/QuickRunCUDA/tree/3a9f5f2",
    "cuda_event_benchmark": "https://github.com/harrism/cuda_event_benchmark",
    "cuda-python": "https://github.com/NVIDIA/cuda-python/issues/1856",
    "clpeak": "https://github.com/krrishnarraj/clpeak",
}


@dataclass(frozen=True, slots=True)
class KeyCost:
    case: str
    operation: str
    cuda_call: str
    published_ns: tuple[float, float] | None = None  # The lowest and highest value on any GPU.


KEY_COSTS = (
    KeyCost("query/event/complete", "Query a complete event", "cudaEventQuery", (1020, 1845)),
    KeyCost("query/event/pending", "Query a pending event", "cudaEventQuery", (120, 378)),
    KeyCost("query/stream/idle", "Query an idle stream", "cudaStreamQuery", (1220, 1954)),
    KeyCost("query/stream/busy", "Query a busy stream", "cudaStreamQuery", (140, 474)),
    KeyCost("timing/record/untimed", "Record an untimed event", "cudaEventRecord", (93, 465)),
    KeyCost("timing/record/timed", "Record a timed event", "cudaEventRecord", (1210, 2500)),
    KeyCost("wait/enqueue/pending", "Enqueue a wait", "cudaStreamWaitEvent", (80, 521)),
    KeyCost("launch/throughput", "Launch, in a burst", "cudaLaunchKernel"),
    KeyCost("sync/round_trip", "Launch and synchronize", "cudaStreamSynchronize", (6200, 10_500)),
)
KEY_CASES = frozenset(key.case for key in KEY_COSTS)
