"""The memory snapshot's file and plot. These tests load only pickles that they wrote."""

import pickle
import pickletools
import re
import subprocess
import sys

import pytest
from built import BUILD, ROOT

import streamgauge as sg
from streamgauge.analysis.memory.timeline import timelines
from streamgauge.render.figures.memory import memory_figure

MIB = 1 << 20


def make_history(streams, max_entries):
    """Records a history with stacks that has every trace action and every block state."""
    owner, user = streams
    sg.record_memory_history(max_entries=max_entries)
    sg.allocate(12 * MIB, owner)
    sg.set_memory_limit(22 * MIB)
    with pytest.raises(sg.OutOfMemoryError):
        sg.allocate(5 << 30, owner)
    sg.set_memory_limit(None)
    held = [sg.allocate(3 * MIB + 1, owner), sg.allocate(100, user)]
    sg.allocate(2 * MIB, owner).record_stream(user)
    return held


@pytest.fixture
def streams(request):
    for device in sg.devices("host"):
        sg.empty_cache(device)
    with sg.Stream("host:1") as owner:
        pair = owner, sg.Stream()
        held = make_history(pair, getattr(request, "param", 100))
        yield pair
        held.clear()
        sg.record_memory_history(None)
        sg.empty_cache()


@pytest.fixture
def file(streams, tmp_path):
    sg.dump_memory_snapshot(tmp_path / "snapshot.pickle")
    return tmp_path / "snapshot.pickle"


def test_the_file_is_the_snapshot_in_plain_values(file):
    assert pickle.loads(file.read_bytes()) == sg.memory_snapshot()
    opcodes = {opcode.name for opcode, _, _ in pickletools.genops(file.read_bytes())}
    assert not opcodes & {"GLOBAL", "STACK_GLOBAL", "REDUCE", "BUILD"}
    assert "LONG_BINGET" in opcodes  # a stack is written once


def test_a_segment_adds_up_and_names_its_device_and_stream(streams):
    snapshot = sg.memory_snapshot()
    (large,) = (s for s in snapshot["segments"] if s["segment_type"] == "large")
    assert [(b["state"], b["size"], b["requested_size"]) for b in large["blocks"]] == [
        ("active_allocated", 3 * MIB + 512, 3 * MIB + 1),
        ("active_pending_free", 2 * MIB, 2 * MIB),
        ("inactive", 15 * MIB - 512, 0),
    ]
    sizes = [large[f"{key}_size"] for key in ("allocated", "active", "requested", "total")]
    assert sizes == [3 * MIB + 512, 5 * MIB + 512, 5 * MIB + 1, 20 * MIB]
    assert (large["device"], large["stream"]) == (1, streams[0].stream_id)
    (oom,) = (entry for entry in snapshot["device_traces"][1] if "addr" not in entry)
    assert (oom["action"], oom["size"], oom["device_free"]) == ("oom", 5 << 30, 22 * MIB)


def test_a_file_name_that_is_not_utf_8_is_escaped(streams, tmp_path):
    exec(compile("sg.allocate(1)", "caf\xe9 \udcff.py", "exec"))
    sg.dump_memory_snapshot(tmp_path / "odd")
    last = pickle.loads((tmp_path / "odd").read_bytes())["device_traces"][1][-1]
    assert last["frames"][0]["filename"] == "caf\xe9 \\udcff.py"


def test_a_dump_replaces_a_file_atomically_and_keeps_a_symlink(file):
    link = file.with_name("link")
    link.symlink_to(file)
    before = file.read_bytes()
    with file.open("rb") as reader:
        sg.allocate(1)
        sg.dump_memory_snapshot(link)
        assert reader.read() == before != file.read_bytes()
    assert link.is_symlink()
    assert set(file.parent.iterdir()) == {file, link}


@pytest.mark.parametrize(("name", "why"), [("no/file", "No such file"), (".", "not an ordinary")])
def test_a_dump_that_fails_says_why_and_leaves_nothing(tmp_path, name, why):
    with pytest.raises(sg.Error, match=f"cannot write the snapshot to .*{why}"):
        sg.dump_memory_snapshot(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_the_manuals_cpp_example_writes_a_snapshot_with_native_stacks(tmp_path):
    subprocess.run([BUILD / "testing" / "memory-example"], cwd=tmp_path, check=True, timeout=100)
    trace = pickle.loads((tmp_path / "snapshot.pickle").read_bytes())["device_traces"][0]
    assert [entry["action"] for entry in trace].count("free_requested") == 2
    assert any(frame["filename"].endswith("memory-example") for frame in trace[0]["frames"])


def test_the_product_never_loads_a_pickle():
    sources = (ROOT / "scripts" / "streamgauge").rglob("*.py")
    assert [p for p in sources if re.search(r"(import|from) pickle", p.read_text())] == []


@pytest.mark.parametrize("streams", [100, 2], indirect=True)
def test_levels_are_correct_even_if_the_oldest_entries_were_dropped(streams):
    owner, user = timelines(sg.memory_snapshot())
    assert (owner.stream, user.stream) == tuple(stream.stream_id for stream in streams)
    assert owner.allocated[-4:].tolist() == [3 * MIB + 1, 5 * MIB + 1, 3 * MIB + 1, 3 * MIB + 1]
    assert (owner.peak_waiting, owner.reserved[-1]) == (2 * MIB, 20 * MIB)
    assert (user.peak_in_use, user.peak_waiting) == (100, 0)


def test_a_long_history_is_downsampled_without_losing_its_peak(streams):
    sg.record_memory_history(clear_history=True)
    for step in range(2000):
        sg.allocate(MIB if step == 777 else 1)
    owner, _ = timelines(sg.memory_snapshot())
    kept = owner.outline(slices=10)
    assert len(kept) < 50
    assert owner.allocated[kept].max() == 4 * MIB + 1
    assert owner.times_ns[kept][[0, -1]].tolist() == [0, owner.times_ns[-1]]


def test_the_plot_states_how_much_memory_waited_for_events(streams):
    picture = memory_figure(timelines(sg.memory_snapshot()))
    assert picture.title == f"Up to 2 MiB freed on stream {streams[0].stream_id} waited for events"
    for words in ("at most 12 MiB in use, 20 MiB reserved", "at most 100 bytes", "out of memory"):
        assert words in picture.svg.decode()


@pytest.mark.torch
class TestPyTorchsViewer:
    def test_its_command_line_reads_the_file(self, file):
        def viewer(*arguments):
            command = [sys.executable, "-m", "torch.cuda._memory_viz", *arguments]
            return subprocess.run(command, capture_output=True, text=True, check=True).stdout

        text = viewer("trace", file)
        assert "Device 1" in text
        assert "raise OutOfMemoryError # 5.0GiB requested, 22.0MiB free" in text
        assert (text.count("cudaMalloc("), text.count("cudaFree("), text.count("del ")) == (3, 1, 2)
        assert "total_reserved: 22.0MiB\ntotal_allocated: 3.0MiB" in viewer("stats", file)

    def test_its_flame_graphs_and_pages_contain_our_stacks(self, file):
        from torch.cuda import _memory_viz as viewer

        snapshot = pickle.loads(file.read_bytes())
        for graph in (viewer.memory, viewer.segments):
            stacks = graph(snapshot, format_flamegraph=str)  # the default downloads a script
            assert re.search(rf"active_pending_free;.*:make_history {2 * MIB}$", stacks, re.M)
        assert "Allocator State History" in viewer.segment_plot(snapshot)
        assert "Active Memory Timeline" in viewer.trace_plot(snapshot, filter_freed=True)
