"""The allocator from Python. Its rules and its model are tested in C++."""

import inspect
import re
import subprocess
import sys
import threading

import pytest
from built import ROOT

import streamgauge as sg

MIB = 1 << 20
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference/memory.md").read_text(), re.S)


@pytest.fixture(autouse=True)
def stream():
    with sg.Stream("host") as current:
        sg.empty_cache()
        sg.reset_peak_memory_stats()
        yield current
        sg.record_memory_history(None)
        sg.set_memory_limit(None)
        sg.empty_cache()
        assert sg.memory_reserved() == 0


def run_script(text, folder):
    done = subprocess.run(
        [sys.executable, "-c", text], cwd=folder, capture_output=True, text=True, timeout=100
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def trace():
    return sg.memory_snapshot()["device_traces"][0]


def test_fill_and_copy_accept_an_allocation_until_it_is_freed(stream):
    block, seen = sg.allocate(4), sg.Buffer(4, host=True)
    assert block.device == stream.device
    stream.fill(block, 7)
    stream.copy(seen, block)
    stream.synchronize()
    assert bytes(seen) == bytes([7] * 4)
    block.free()
    for use, *arguments in (
        (stream.fill, block, 1),
        (stream.copy, seen, block),
        (stream.copy, block, seen),
    ):
        with pytest.raises(sg.MisuseError, match="has been freed"):
            use(*arguments)


def test_a_freed_block_is_reused_only_by_its_own_stream(stream):
    first = sg.allocate(1000)
    address = first.data_ptr()
    assert (first.nbytes, sg.memory_allocated(), sg.memory_reserved()) == (1000, 1024, 2 * MIB)
    first.free()
    assert (first.data_ptr(), repr(first)) == (0, "<Allocation of 1000 bytes, freed>")
    assert sg.allocate(1000, sg.Stream()).data_ptr() != address
    assert sg.allocate(nbytes=1000, stream=stream).data_ptr() == address
    assert sg.memory_allocated() == 0 < sg.max_memory_allocated()
    sg.reset_peak_memory_stats()
    assert (sg.max_memory_allocated(), sg.max_memory_reserved()) == (0, 4 * MIB)


def test_record_stream_delays_the_reuse_of_a_dropped_block():
    user = sg.Stream()
    with sg.Gate(user, deadline=60):
        sg.allocate(512).record_stream(user)
        sg.allocate(512)
        assert sg.memory_stats()["pending_bytes"] == 512
    user.synchronize()
    sg.allocate(512)
    assert sg.memory_stats()["pending_bytes"] == 0


def test_a_double_free_and_running_out_of_memory_raise():
    block = sg.allocate(1)
    block.free()
    with pytest.raises(sg.MisuseError, match="has been freed"):
        block.free()
    sg.set_memory_limit(MIB)
    with pytest.raises(MemoryError, match=r"host:0 is out of memory: asked for 3000000 bytes"):
        sg.allocate(3_000_000)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: sg.allocate(-1), "0 or more"),
        (lambda: sg.set_memory_limit(-1), "0 or more"),
        (lambda: sg.record_memory_history("yes"), "one of None, 'state', 'all', not 'yes'"),
        (lambda: sg.record_memory_history(context="free"), "context must be"),
        (lambda: sg.record_memory_history(stacks=None), "stacks must be"),
        (lambda: sg.record_memory_history(max_entries=0), "positive integer, not 0"),
        (lambda: sg.dump_memory_snapshot("a\0b"), "null character"),
        (lambda: sg.plot_memory_history("memory.gif"), ".png or .svg"),
        (lambda: sg.plot_memory_history("memory.png"), "call record_memory_history"),
    ],
)
def test_errors_describe_the_valid_arguments(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_stacks_name_the_lines_that_allocate_and_free():
    sg.record_memory_history()
    line = inspect.currentframe().f_lineno
    freed, dropped = sg.allocate(1), sg.allocate(2)
    freed.free()
    del dropped
    tops = [(e["action"], e["frames"][0]["line"] - line) for e in trace()[1:]]
    assert tops == [
        ("alloc", 1), ("alloc", 1),
        ("free_requested", 2), ("free_completed", 2), ("free_requested", 3), ("free_completed", 3),
    ]  # fmt: skip
    assert trace()[0]["frames"][0]["filename"] == __file__


@pytest.mark.parametrize(
    ("arguments", "entries", "with_frames"),
    [
        ({"enabled": False}, 0, set()),
        ({"enabled": "state"}, 0, {"block"}),
        ({"context": None}, 5, set()),
        ({"context": "state", "max_entries": 2}, 2, {"block"}),
        ({"context": "alloc"}, 5, {"block", "segment_alloc", "alloc"}),
    ],
)
def test_arguments_choose_what_is_kept(arguments, entries, with_frames):
    sg.record_memory_history(**arguments)
    held = sg.allocate(1)
    sg.allocate(1)
    block = sg.memory_snapshot()["segments"][0]["blocks"][0]
    assert (block["address"], len(trace())) == (held.data_ptr(), entries)
    assert {e.get("action", "block") for e in [block, *trace()] if e["frames"]} == with_frames


def test_native_frames_come_before_python_frames():
    sg.record_memory_history(stacks="all")
    sg.allocate(1)
    files = [frame["filename"] for frame in trace()[0]["frames"]]
    assert "_runtime" in files[0]
    assert __file__ in files


def test_threads_and_host_functions_share_the_allocator_and_the_gil():
    sg.record_memory_history(max_entries=50)
    sg.set_memory_limit(4 * MIB)  # Too little for four threads, so they must wait for the device.
    done, retries = [], sg.memory_stats()["retries"]

    def work():
        own, user = sg.Stream("host"), sg.Stream("host")
        for _ in range(50):
            try:
                block = sg.allocate(512, own)
            except sg.OutOfMemoryError:
                block = None
            else:
                block.record_stream(user)
            user.enqueue(lambda block=block: done.append(1))  # holds the last reference
            del block
        user.synchronize()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    sg.synchronize()
    assert (len(done), sg.memory_allocated()) == (200, 0)
    assert sg.memory_stats()["retries"] > retries


def test_ctrl_c_interrupts_a_wait_for_memory_and_the_exit_is_clean_with_pending_frees(tmp_path):
    script = """
import signal, streamgauge as sg
sg.set_device("host")
sg.record_memory_history()
sg.set_memory_limit(1024)
user = sg.Stream()
gate = sg.Gate(user, deadline=60)
kept = sg.allocate(512)
kept.record_stream(user)
sg.allocate(512).record_stream(user)
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    sg.allocate(512)
except KeyboardInterrupt:
    print(sg.memory_stats()["pending_bytes"], gate.timed_out)
"""
    assert run_script(script, tmp_path) == "512 False\n"


def test_the_manuals_examples_run(tmp_path):
    first, second = EXAMPLES
    run_script(first, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"snapshot.pickle", "memory.png"}
    assert "raise the limit of 8388608 bytes (8.0 MiB)" in run_script(second, tmp_path)
