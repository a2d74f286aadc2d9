"""`time`, the audit and shared streams, with CuPy on a GPU."""

import cupy
import cupyx
import pytest

import streamgauge as sg


def to_cupy(stream):
    if hasattr(cupy.cuda.Stream, "from_external"):  # from CuPy 14
        return cupy.cuda.Stream.from_external(stream)
    return cupy.cuda.ExternalStream(stream.cuda_stream)


def test_time_makes_cupys_stream_current():
    stream, x, seen = cupy.cuda.Stream(non_blocking=True), cupy.ones(1 << 20), set()

    def work():
        seen.add(cupy.cuda.get_current_stream().ptr)
        cupy.add(x, 1, out=x)

    with stream:
        report = sg.time(work, stream)
    print("An addition in CuPy:", report)
    assert (seen, report.gated) == ({stream.ptr}, True)
    assert "Nothing measurable" not in str(report)


@pytest.mark.parametrize("hazard", [None, "early_work", "blocks_host"])
def test_each_fault_gets_its_own_finding(hazard):
    x, y = cupy.zeros(256), cupy.zeros(256)
    seen = cupyx.zeros_pinned(256)
    side = cupy.cuda.Stream(non_blocking=True)

    def current():
        return to_cupy(sg.current_stream())

    def operation():
        with side if hazard == "early_work" else current():
            cupy.multiply(x, 2, out=y)
            if hazard == "blocks_host":
                y.get()
        current().wait_event(side.record())

    def write(poisoned):
        with current():
            x.fill(-1 if poisoned else 21)

    def read():
        y.get(stream=current(), out=seen, blocking=False)
        return seen

    report = sg.audit(operation, write, read)
    assert (report.hazards, report.safe) == ((hazard,) if hazard else (), not hazard), report
