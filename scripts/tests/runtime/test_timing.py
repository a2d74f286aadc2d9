"""streamgauge.time. runtime/tests/time_test.cpp covers its arithmetic and its gates."""

import re
import time

import pytest

import streamgauge as sg


def test_work_runs_with_the_stream_current_and_only_after_its_batch_is_queued():
    stream = sg.Stream("host")
    ran, seen = [], []

    def work():
        seen.append(len(ran))
        sg.current_stream().enqueue(lambda: ran.append(None))

    report = sg.time(work, stream, warm_up=1, samples=2, batch=2)
    assert seen == [0, 1, 2, 2, 4, 4]
    assert (report.gated, report.blocked, report.batch, report.samples) == (True, False, 2, 2)
    assert sg.current_stream("host") != stream


def test_the_report_is_in_nanoseconds_and_prints_its_notes():
    with sg.Stream("host") as stream:
        report = sg.time(lambda: stream.spin(0.002), samples=3)
    assert report.median_ns + report.empty_pair_ns >= 2e6
    assert "3 batches of 1" in str(report)
    assert "Caches were warm" in str(report)


def test_flushing_the_cache_times_one_call_per_batch():
    stream = sg.Stream("host")
    report = sg.time(lambda: stream.spin(1e-6), stream, samples=2, batch=4, flush_cache=True)
    assert (report.gated, report.batch, report.samples) == (True, 1, 2)
    assert "Caches were flushed" in str(report)
    assert "Caches were warm" not in str(report)


def test_work_that_synchronizes_is_reported():
    stream = sg.Stream("host")
    report = sg.time(stream.synchronize, stream, samples=1)
    assert report.blocked
    assert "blocked behind the gate" in str(report)


def test_a_function_that_only_sleeps_gets_a_note_about_host_time():
    report = sg.time(lambda: time.sleep(0.002), sg.Stream("host"))
    assert re.search(r"The host spent [\d.]+ ms per call", str(report))


def test_an_exception_propagates_and_leaves_no_gate_closed():
    stream = sg.Stream("host")
    with pytest.raises(StopIteration):
        sg.time(iter([1]).__next__, stream, warm_up=1)
    stream.synchronize()


def test_errors_name_the_invalid_argument():
    with pytest.raises(sg.MisuseError, match="samples"):
        sg.time(lambda: None, sg.Stream("host"), samples=0)
    with pytest.raises(TypeError, match="not a CUDA stream"):
        sg.time(lambda: None, "host")
