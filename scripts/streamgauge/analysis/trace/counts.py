"""Counts the calls that `compare` and `track` judge.

Only calls whose number the program decides are counted. The number of queries depends on timing.
"""

from collections.abc import Iterator

from streamgauge.analysis.trace import findings
from streamgauge.analysis.trace.steps import Steps
from streamgauge.results.measurement import Measurement
from streamgauge.results.model import Count
from streamgauge.traces.model import NONE, Mask, Trace, Work


def measurements(trace: Trace, steps: Steps, by_program: Mask) -> Iterator[Measurement]:
    """A count of zero is included, so that the first such call is a regression."""
    counted = by_program & (steps.of_call != NONE) if steps.count else by_program

    def measure(name: str, description: str, selected: Mask) -> Measurement:
        selected = selected & counted
        if steps.count:
            each, processes = steps.calls_in_each(selected), len(steps.by_process)
            per = "step" + f" of {processes} processes" * (processes > 1)
        else:  # The number of launches shows whether two traces cover the same work.
            launches = int(trace.is_call("launch").sum())
            each, per = (
                [int(selected.sum())],
                f"trace of {launches:,} launch{'es' * (launches != 1)}",
            )
        time = int(trace.calls.duration[selected].sum()) / len(each)
        count = Count(tuple(each), per)
        return Measurement(name, name, (), description, time, time, count=count)

    yield measure(
        "trace/host_waits",
        "Synchronize calls of any kind, and synchronous copies.",
        findings.host_waits(trace),
    )
    yield measure(
        "trace/device_synchronizes",
        "Synchronize calls that wait for the whole device.",
        trace.is_call("device_synchronize"),
    )
    yield measure(
        "trace/allocations",
        "Allocations and frees that are not stream-ordered.",
        trace.is_call("allocation"),
    )
    # A few copies have no record on the GPU, such as those that the end of the trace cuts off.
    unknown = findings.unclassified_copies(trace) & counted
    copies = trace.is_call("copy", "async_copy") & counted
    if not trace.enqueued(Work.COPY)[unknown].any() and 2 * unknown.sum() <= copies.sum():
        yield measure(
            "trace/pageable_copies",
            "Copies from or to pageable host memory.",
            findings.pageable_copies(trace),
        )
