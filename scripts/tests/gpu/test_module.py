"""`time` and the audit on a GPU, with our own probe work."""

import time

import pytest

import streamgauge as sg


def test_time_reads_work_of_a_known_length():
    stream = sg.Stream()
    report = sg.time(lambda: stream.spin(200e-6), stream)
    print("200 us of work:", report)
    assert (report.gated, report.blocked) == (True, False)
    assert report.median_ns >= 190e3


def test_time_notices_work_that_synchronizes():
    stream = sg.Stream()
    assert sg.time(stream.synchronize, stream, samples=1).blocked


def test_time_notices_that_nothing_was_queued():
    report = sg.time(lambda: time.sleep(0.002), sg.Stream(), samples=5)
    print("A sleep of 2 ms:", report)
    assert "Nothing measurable ran on this stream" in str(report)


@pytest.mark.parametrize(
    "hazard", [None, "early_work", "blocks_host", "unjoined_work", "default_stream"]
)
def test_each_fault_gets_its_own_finding(hazard):
    x, y, seen = sg.Buffer(64), sg.Buffer(64), sg.Buffer(64, host=True)
    side = sg.default_stream() if hazard == "default_stream" else sg.Stream()
    current = sg.current_stream

    def operation():
        if hazard != "early_work":
            side.wait_stream(current())
        side.copy(y, x)
        if hazard != "unjoined_work":
            current().wait_stream(side)
        if hazard == "blocks_host":
            current().synchronize()

    def read():
        current().copy(seen, y)
        return seen

    report = sg.audit(operation, lambda poisoned: current().fill(x, 255 if poisoned else 1), read)
    sg.synchronize()  # so that the buffers can be freed
    assert (report.hazards, report.safe) == ((hazard,) if hazard else (), not hazard), report
