"""Tests the runtime's Python bindings on the `host` back end."""

import re
import threading
import traceback
import weakref
from types import SimpleNamespace

import pytest
from built import BUILD, ROOT

import streamgauge as sg

LONG_DEADLINE = 120  # In seconds. Even a heavily loaded machine does not reach it.


@pytest.fixture
def stream():
    former = sg.current_device()
    sg.set_device("host:0")
    yield sg.Stream()
    sg.synchronize()
    sg.set_device(former)


def test_a_device_can_be_given_in_several_forms(stream):
    second = sg.Device("host", 1)
    spellings = ["host:1", second, 1, SimpleNamespace(type="host", index=1)]
    assert {sg.Stream(device=spelling).device for spelling in spellings} == {second}
    assert sg.devices("host") == [sg.Device("host"), second]
    assert (second.name, second.backend, second.index) == ("host:1", "host", 1)
    assert second.info()["is_gpu"] is False
    assert second.lacks("gates") is None
    assert sg.Device("immediate").lacks("gates")
    assert sg.Stream(priority=99).priority == second.priority_range()[0]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda s: sg.Device("hots"), sg.BadDeviceError, "choose one of"),
        (lambda s: sg.synchronize(2), sg.BadDeviceError, "host:0 to host:1"),
        (lambda s: sg.synchronize(-2), sg.BadDeviceError, "host:-2"),
        (lambda s: sg.synchronize(2**70), sg.BadDeviceError, "no valid index"),
        (lambda s: sg.Stream(1.5), TypeError, "is not a device"),
        (lambda s: sg.Device("host").lacks("gate"), sg.MisuseError, "gates"),
        (lambda s: sg.Gate(sg.Stream("immediate")), sg.UnsupportedError, "immediate:0"),
        (lambda s: sg.Gate(s, deadline=float("nan")), sg.MisuseError, "a deadline"),
        (lambda s: sg.Event("host:1").record(s), sg.WrongDeviceError, "stream's device"),
        (lambda s: s.wait_stream(sg.Stream("immediate")), sg.WrongDeviceError, "back ends"),
        (lambda s: s.wait_event(s), TypeError, "wait_event"),
        (lambda s: s.wait_event(None), TypeError, "wait_event"),
        (lambda s: s.enqueue(None), TypeError, "enqueue"),
        (lambda s: s.spin(-1), sg.MisuseError, "a spin"),
        (lambda s: s.fill(sg.Buffer(1), 256), sg.MisuseError, "0 to 255"),
        (lambda s: s.fill(bytearray(1), 0), TypeError, "neither a Buffer"),
        (lambda s: s.copy(sg.Buffer(1), sg.Buffer(2)), sg.MisuseError, "2 bytes"),
        (lambda s: sg.Buffer(0), sg.MisuseError, "1 byte"),
        (lambda s: memoryview(sg.Buffer(1)), BufferError, ""),
        (lambda s: sg.Log().mark(s, -1), sg.MisuseError, "0 to 65535"),
        (lambda s: s.cuda_stream, AttributeError, "not a CUDA stream"),
        (lambda s: s.__cuda_stream__(), AttributeError, "not a CUDA stream"),
        (lambda s: s.__exit__(None, None, None), sg.MisuseError, "not inside"),
        (lambda s: sg.load_plugin(ROOT / "absent.so"), sg.UnavailableError, "absent.so"),
    ],
)
def test_invalid_input_raises_an_error_that_explains_it(stream, call, error, words):
    with pytest.raises(error, match=re.escape(words) or None):
        call(stream)


def test_a_wait_orders_one_stream_after_another(stream):
    waits = [
        lambda other: other.wait_event(stream.record_event()),
        lambda other: other.wait_event(event=stream.record_event(sg.Event())),
        lambda other: stream.record_event().wait(stream=other),
        lambda other: other.wait_stream(stream),
    ]
    for wait in waits:
        other, log = sg.Stream(), sg.Log()
        with sg.Gate(stream, LONG_DEADLINE):
            log.mark(stream, 1)
            wait(other)
            log.mark(other, 2)
            assert (stream.query(), other.query(), log.entries()) == (False, False, [])
        other.synchronize()
        assert log.entries() == [1, 2]


def test_an_event_takes_the_device_of_its_first_record(stream):
    event = sg.Event()
    assert (event.device, event.query(), event.synchronize()) == (None, True, None)
    stream.wait_event(event)
    second = sg.Stream("host:1")
    assert second.record_event(event) is event
    assert event.device == second.device


def test_elapsed_time_is_in_milliseconds_and_explains_its_errors(stream):
    start, stop = sg.Event(enable_timing=True), sg.Event(enable_timing=True, blocking=True)
    start.record(stream)
    with pytest.raises(sg.NotRecordedError, match="stop"):
        start.elapsed_time(stop)
    with pytest.raises(ValueError, match="enable_timing=True"):
        start.elapsed_time(stream.record_event())
    with sg.Gate(stream, LONG_DEADLINE), stream:
        stream.spin(seconds=0.005)
        stop.record()
        with pytest.raises(sg.NotReadyError):
            start.elapsed_time(stop)
    stop.synchronize()
    assert 5 <= start.elapsed_time(stop) == -stop.elapsed_time(end_event=start) < 5e3
    assert start.elapsed_time(start) == 0


def test_with_makes_a_stream_and_its_device_current_in_this_thread_only(stream):
    second, seen = sg.Stream("host:1"), []
    with stream as entered:
        assert entered is stream
        with pytest.raises(KeyError), second:  # noqa: PT012
            assert (sg.current_device(), sg.current_stream()) == (second.device, second)
            thread = threading.Thread(target=lambda: seen.append(sg.current_stream("host:1")))
            thread.start()
            thread.join()
            raise KeyError
        assert (sg.current_device(), sg.current_stream()) == (stream.device, stream)
    assert sg.current_stream() == sg.default_stream() != stream
    assert seen == [sg.default_stream("host:1")] == [sg.current_stream("host:1")]
    assert {stream: 1}.get(sg.default_stream()) is None


def test_a_gate_that_timed_out_raises_unless_another_exception_is_propagating(stream):
    with pytest.raises(sg.GateTimeoutError), sg.Gate(stream, deadline=0.02) as gate:
        stream.synchronize()
    assert gate.entered
    assert gate.timed_out
    with pytest.raises(KeyError), sg.Gate(stream, deadline=0.02):  # noqa: PT012
        stream.synchronize()
        raise KeyError


def test_a_dropped_buffer_stays_alive_until_its_work_is_done(stream):
    size = 64 << 20  # large enough that freeing it unmaps it
    result = sg.Buffer(size, host=True)
    released = threading.Event()
    stream.enqueue(released.wait)
    scratch = sg.Buffer(size)
    stream.fill(scratch, 7)
    stream.copy(destination=result, source=scratch)
    del scratch
    released.set()
    stream.synchronize()
    assert memoryview(result)[:: size - 1].tolist() == [7, 7]


def test_functions_run_in_order_on_another_thread_and_are_then_released(stream):
    calls = []

    def function():
        calls.append(threading.get_ident())

    stream.enqueue(function)
    stream.enqueue(lambda: calls.append("second"))
    reference = weakref.ref(function)
    del function
    stream.synchronize()
    assert calls[0] != threading.get_ident()
    assert calls[1:] == ["second"]
    assert reference() is None


def fail():
    raise KeyError("from the stream")


@pytest.mark.parametrize("wait", [sg.Stream.synchronize, lambda s: sg.synchronize(s.device)])
def test_an_exception_is_raised_once_after_later_work_has_run(stream, wait):
    log = sg.Log()
    stream.enqueue(fail)
    stream.record_event().synchronize()
    stream.spin(0.005)
    stream.enqueue(lambda: 1 / 0)
    log.mark(stream, 1)
    with pytest.raises(KeyError, match="from the stream") as caught:
        wait(stream)
    assert log.entries() == [1]
    assert traceback.extract_tb(caught.tb)[-1].name == "fail"
    assert "ZeroDivisionError" in caught.value.__notes__[0]
    wait(stream)


def test_a_function_that_synchronizes_gets_an_error_and_no_deadlock(stream):
    for call in stream.synchronize, sg.Event().synchronize, lambda: sg.synchronize("host"):
        stream.enqueue(call)
        with pytest.raises(sg.MisuseError, match="inside a host function"):
            stream.synchronize()


def test_synchronize_does_not_wait_for_work_that_comes_after_it(stream):
    done = threading.Event()

    def keep_busy():
        if not done.is_set():
            stream.enqueue(keep_busy)

    stream.enqueue(keep_busy)
    stream.synchronize()
    assert not stream.query()
    done.set()


def test_a_subclass_of_stream_behaves_like_a_stream(stream):
    class Named(sg.Stream):
        pass

    named, event = Named(), sg.Event()
    with sg.Gate(named, LONG_DEADLINE):
        event.record(named)
        assert (named.query(), event.query()) == (False, False)
    named.synchronize()


def test_a_plugin_loads_by_its_path():
    assert sg.load_plugin(BUILD / "lib" / "streamgauge" / "example.so") == "example"
    stream = sg.Stream("example")
    stream.enqueue(fail)
    with pytest.raises(KeyError):
        stream.synchronize()
