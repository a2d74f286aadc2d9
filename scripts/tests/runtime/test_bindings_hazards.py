"""Tests the GIL, Ctrl-C, interpreter exit and external streams. A deadlock causes a timeout."""

import pytest
from built import needs_cuda_build
from python_programs import on_both, on_device, run_python

WAITS = "stream.synchronize, event.synchronize, sg.synchronize"


@on_both
def test_waits_release_the_gil_and_ctrl_c_interrupts_them(device):
    # Thread switching is disabled, so `interrupt` runs only after the wait has released the GIL.
    program = f"""
        sys.setswitchinterval(1000)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def interrupt(waiting):
            waiting.acquire()
            os.kill(os.getpid(), signal.SIGINT)
        gate = sg.Gate(stream, deadline=600)
        event = stream.record_event()
        for wait in {WAITS}:
            waiting = threading.Semaphore(0)
            threading.Thread(target=interrupt, args=[waiting]).start()
            try:
                waiting.release()
                wait()
            except KeyboardInterrupt:
                print("interrupted", stream.query())
        gate.open()
        for wait in {WAITS}:
            wait()
        print(stream.query())
    """
    assert on_device(device, program) == ["interrupted False"] * 3 + ["True"]


@pytest.mark.parametrize("then", ["stream.synchronize", "sg.synchronize"])
@pytest.mark.parametrize("wait", ["stream.synchronize", "sg.synchronize"])
def test_ctrl_c_loses_no_exception(wait, then):
    program = f"""
        stream.enqueue(lambda: 1 / 0)
        stream.record_event().synchronize()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with sg.Gate(stream, deadline=600):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                {wait}()
            except KeyboardInterrupt:
                print("interrupted")
        threading.Event().wait(0.1)  # an abandoned wait could now consume the exception
        try:
            {then}()
        except ZeroDivisionError:
            print("reported")
    """
    assert on_device("host", program) == ["interrupted", "reported"]


def test_ctrl_c_interrupts_the_waits_of_time():
    program = """
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with sg.Gate(stream, deadline=600):
            try:
                sg.time(lambda: signal.setitimer(signal.ITIMER_REAL, 0.05), stream)
            except KeyboardInterrupt:
                print("interrupted")
    """
    assert on_device("host", program) == ["interrupted"]


@pytest.mark.parametrize(
    ("device", "raised", "call"),
    [
        ("immediate", "KeyboardInterrupt", "enqueue"),
        ("immediate", "SystemExit", "enqueue"),
        ("immediate", "ValueError", "synchronize"),
        ("host", "KeyboardInterrupt", "synchronize"),
    ],
)
def test_ctrl_c_in_a_function_that_runs_in_the_caller_propagates_immediately(device, raised, call):
    program = f"""
        def fail():
            raise {raised}
        for call, arguments in ("enqueue", [fail]), ("synchronize", []):
            try:
                getattr(stream, call)(*arguments)
            except {raised}:
                print(call)
    """
    assert on_device(device, program) == [call]


def test_a_forked_process_refuses_to_wait_for_inherited_streams_and_can_use_its_own():
    program = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # about forking with threads
        default, dropped = sg.default_stream(), sg.Stream("host:1")
        with sg.Gate(stream, deadline=600):
            event = stream.record_event()
            if os.fork() == 0:
                signal.alarm(30)
                del dropped
                own = sg.Stream("host:1")
                own.enqueue(lambda: print("ran"))
                sg.synchronize("host:1")
                default.launch()
                own.wait_event(event)
                waits = stream.synchronize, event.synchronize, sg.synchronize, default.synchronize
                for wait in *waits, own.synchronize, lambda: sg.time(int, default):
                    try:
                        wait()
                    except sg.Error as error:
                        print("use spawn" in str(error), flush=True)
                os._exit(0)
            os.wait()
        sg.synchronize()
    """
    assert on_device("host", program) == ["ran", *["True"] * 6]


def test_an_exit_handler_runs_its_host_functions_or_gets_an_error():
    program = """if True:
        import atexit
        def early():
            gate.open()
            try:
                stream.synchronize()
            except sg.Error as error:
                print("did not run" in str(error))
        def late():
            global gate
            stream.enqueue(lambda: print("ran"))
            stream.synchronize()
            gate = sg.Gate(stream, deadline=600)
            stream.enqueue(lambda: print("too late"))
        atexit.register(early)
        import streamgauge as sg
        atexit.register(late)
        stream = sg.Stream("host")
    """
    done = run_python(program)
    assert (done.stdout.split(), done.stderr) == (["ran", "True"], "")


@pytest.mark.parametrize(
    "call",
    ["sg.time(work, stream)", "sg.audit(work, lambda poisoned: None, bytes, device='host')"],
)
def test_a_daemon_thread_may_be_called_back_when_the_interpreter_exits(call):
    # Delay the exit, so that the thread requests the GIL while the process is still running.
    program = f"""
        import time
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        sys.kept, begun = SlowExit(), threading.Event()
        def work():
            while True:
                begun.set()
                time.sleep(0.001)
        threading.Thread(target=lambda: {call}, daemon=True).start()
        print(begun.wait(30))
    """
    assert on_device("host", program) == ["True"]


@on_both
@pytest.mark.parametrize(
    "ending",
    [
        "stream.spin(0.2); stream.enqueue(lambda: print('too late'))",
        "sys.kept = sg.Buffer(1), sg.Gate(stream, 600); stream.enqueue(int)",
        "stream.enqueue(lambda: 1 / 0); stream.record_event().synchronize(); sys.kept = stream",
        "stream.__enter__(); [stream.enqueue(lambda: sum(range(9999))) for _ in range(500)]",
        "stream.enqueue(spin_forever); begun.wait()",
        "threading.Thread(target=use_forever, daemon=True).start(); begun.wait()",
    ],
)
def test_the_interpreter_exits_cleanly(device, ending):
    program = f"""
        begun = threading.Event()
        def spin_forever():
            while True:
                begun.set()
        def use_forever():
            while True:
                stream.launch()
                stream.synchronize()
                begun.set()
        {ending}
        print("ended")
    """
    assert "ended" in on_device(device, program, leaves_handles=True)


@needs_cuda_build
def test_no_call_that_waits_on_cuda_keeps_the_gil_from_a_host_function():
    # The spins delay each function until the call that waits for it has begun.
    program = """
        sys.setswitchinterval(1000)
        buffer, event = sg.Buffer(1), sg.Event()
        stream.spin(0.1)
        stream.enqueue(lambda: print("before the free"))
        del buffer
        stream.spin(0.1)
        stream.enqueue(lambda: print("before the queue fills"))
        for _ in range(3000):
            event.record(stream)
        stream.synchronize()
    """
    assert on_device("cuda", program) == ["before the free", "before the queue fills"]


@needs_cuda_build
def test_nothing_is_freed_inside_a_host_function_or_behind_a_gate():
    # The stand-in refuses calls from a host function, and fails a program that leaks a handle.
    program = """
        doomed = [sg.Stream(), stream.record_event(), sg.Buffer(1), sg.Log()]
        stream.enqueue(doomed.clear)
        stream.synchronize()
        buffer = sg.Buffer(1)
        with sg.Gate(stream, deadline=600):
            del buffer
        print(doomed)
    """
    assert on_device("cuda", program) == ["[]"]


@needs_cuda_build
def test_dropping_a_buffer_does_not_invalidate_a_capture():
    program = """
        import ctypes
        cuda = ctypes.CDLL(sys.modules["streamgauge._runtime"].__file__)
        handle, graph = ctypes.c_void_p(stream.cuda_stream), ctypes.c_void_p()
        before, inside = sg.Buffer(1), sg.Buffer(1)
        stream.fill(before, 1)
        stream.synchronize()
        print(cuda.cudaStreamBeginCapture(handle, 0))
        stream.fill(inside, 1)
        del before, inside
        print(cuda.cudaStreamEndCapture(handle, ctypes.byref(graph)), cuda.cudaGraphDestroy(graph))
    """
    assert on_device("cuda", program, leaves_handles=True) == ["0", "0 0"]


@needs_cuda_build
def test_cuda_streams_are_exchanged_by_protocol_and_by_handle():
    program = """
        class Foreign:
            device_index = 1
            def __init__(self):
                self.stream = sg.Stream("cuda:1")
            def __cuda_stream__(self):
                return self.stream.__cuda_stream__()

        foreign = Foreign()
        owner, original = weakref.ref(foreign), foreign.stream
        assert original.__cuda_stream__() == (0, original.cuda_stream)
        assert sg.ExternalStream(original.cuda_stream, device=1) == original
        assert sg.ExternalStream(0) == sg.default_stream()
        with sg.ExternalStream(foreign), sg.Gate(original, deadline=600):
            del foreign
            assert not sg.current_stream().query()
            print(sg.current_device(), owner() is not None)
        original.synchronize()
        print(owner() is not None)

        for wrong in ("cuda",), (-1,), (stream.cuda_stream, "host"):
            try:
                sg.ExternalStream(*wrong)
            except (TypeError, sg.Error) as error:
                print(type(error).__name__)
    """
    errors = ["TypeError", "TypeError", "WrongDeviceError"]
    assert on_device("cuda", program) == ["cuda:1 True", "False", *errors]


@needs_cuda_build
def test_the_device_of_a_cuda_core_stream_is_detected():
    program = """
        from types import SimpleNamespace
        original = sg.Stream("cuda:1")
        foreign = SimpleNamespace(
            __cuda_stream__=original.__cuda_stream__, device=SimpleNamespace(device_id=1)
        )
        print(sg.ExternalStream(foreign).device)
    """
    assert on_device("cuda", program) == ["cuda:1"]


@needs_cuda_build
def test_time_takes_a_generic_pytorch_stream_that_has_been_entered():
    # As in PyTorch 2.7 to 2.11: a generic stream has no handle, and cannot be entered twice.
    program = """
        import contextlib
        from types import SimpleNamespace
        entered = []

        class Generic:
            stream_id, device_index, device_type = 3, 0, 1
            device = SimpleNamespace(type="cuda")
            def __enter__(self):
                raise RuntimeError("Stream's context should not be initialized")
            def __exit__(self, *exception):
                pass

        def with_handle(**fields):
            return SimpleNamespace(cuda_stream=stream.cuda_stream, **fields)

        def make_current(chosen):
            entered.append(chosen.stream_id)
            return contextlib.nullcontext()

        cuda = SimpleNamespace(Stream=with_handle, stream=make_current)
        sys.modules["torch"] = SimpleNamespace(Stream=Generic, cuda=cuda)
        seen = set()
        sg.time(lambda: seen.add(sg.current_stream() == stream), Generic(), samples=1)
        del sys.modules["torch"]
        sg.set_stream(sg.default_stream())
        print(entered, seen)
    """
    assert on_device("cuda", program) == ["[3] {True}"]


@needs_cuda_build
def test_a_gate_timeout_names_the_display_watchdog(monkeypatch):
    monkeypatch.setenv("STAND_IN_DISPLAY", "1")
    program = """
        print(sg.current_device().info()["display_watchdog"])
        gate = sg.Gate(stream, deadline=600)
        stream.synchronize()
        try:
            gate.open()
        except sg.GateTimeoutError as error:
            print("watchdog limits every gate to 1 s" in str(error))
    """
    assert on_device("cuda", program) == ["on", "True"]


@needs_cuda_build
def test_a_faulty_gpu_does_not_break_gates_on_another(monkeypatch):
    monkeypatch.setenv("STAND_IN_FAIL", "cudaDeviceGetAttribute 2 999")
    program = """
        for stream in stream, sg.Stream("cuda:1"), stream:
            try:
                sg.Gate(stream).open()
                stream.synchronize()
                print("works")
            except sg.Error as error:
                print(error.native_code)
    """
    assert on_device("cuda", program, leaves_handles=True) == ["works", "999", "works"]


@needs_cuda_build
def test_a_cuda_error_carries_its_code():
    program = """
        try:
            sg.Event("cuda:1").record(stream)
        except sg.WrongDeviceError as error:
            print(error.native_code)
    """
    assert on_device("cuda", program) == ["400"]


def test_threads_can_race_on_one_event_without_crashing():
    program = """
        event = sg.Event()
        def race():
            for _ in range(300):
                own = sg.Stream()
                own.enqueue(int)
                event.record(own)
                stream.wait_event(event)
                event.synchronize()
        threads = [threading.Thread(target=race) for _ in range(3)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        sg.synchronize()
        print(event.query())
    """
    assert on_device("host", program) == ["True"]


@pytest.mark.parametrize(
    ("kind", "use"),
    [
        ("Stream", "self.query()"),
        ("Stream", "stream.wait_stream(self)"),
        ("Event", "self.record(stream)"),
        ("Device", "self.name"),
        ("Gate", "self.open()"),
        ("Log", "self.entries()"),
        ("Buffer", "self.nbytes"),
    ],
)
def test_using_an_object_before_its_init_is_an_error(kind, use):
    program = f"""
        class Early(sg.{kind}):
            def __init__(self):
                {use}
        try:
            Early()
        except TypeError as error:
            print("super().__init__()" in str(error))
    """
    assert on_device("host", program) == ["True"]


def test_no_pickle_protocol_ends_the_process():
    program = """
        import pickle
        objects = [stream, sg.Event(), stream.device, sg.Buffer(1), sg.Log(), sg.allocate(1)]
        for each in objects:
            for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
                try:
                    pickle.dumps(each, protocol)
                except TypeError as error:
                    print("cannot pickle" in str(error))
    """
    assert on_device("host", program) == ["True"] * 36
