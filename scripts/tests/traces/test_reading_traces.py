"""The readers of PyTorch and Nsight Systems traces, with good and bad input."""

import contextlib
import gzip
import json
import sqlite3
import sys

import pytest
from invented_traces import US, Program, analysed, training

from streamgauge.errors import StreamgaugeError
from streamgauge.traces import api, builder, read
from streamgauge.traces.read import load

both = pytest.mark.parametrize("profiler", ["pytorch", "nsight"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my trace?#%"  # None of these characters may reach SQLite's URI unescaped.


def totals(path):
    return {c["name"]: (c["count"], c["total_ns"], c["median_ns"]) for c in analysed(path)["calls"]}


def execute(path, script):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(script)


@both
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_calls_are_summed_exactly_under_their_plain_names(path, profiler, pack):
    program = Program()
    for name, ns in [("cudaEventRecord", 1001), ("cudaEventRecord_ptsz_v7000", 1500)]:
        program.call(name, ns)
    for name, ns in [("cudaEventRecord", 9000), ("hipEventQuery", 7), ("cuMemAlloc_v2", 12)]:
        program.call(name, ns)
    path.write_bytes(pack(getattr(program, profiler)(path).read_bytes()))
    assert totals(path) == {
        "cudaEventRecord": (3, 11501, 1500),
        "hipEventQuery": (1, 7, 7),
        "cuMemAlloc": (1, 12, 12),
    }


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("synchronize", "cudaStreamSynchronize cuEventSynchronize hipEventSynchronize"),
        ("device_synchronize", "cudaDeviceSynchronize cuCtxSynchronize hipDeviceSynchronize"),
        ("launch", "cudaLaunchKernelExC cuLaunchKernel hipExtModuleLaunchKernel cudaGraphLaunch"),
        ("copy", "cudaMemcpy cuMemcpyDtoH hipMemcpyWithStream cudaMemcpyToSymbol"),
        ("async_copy", "cudaMemcpyAsync cuMemcpyHtoDAsync cudaMemcpy2DAsync"),
        ("allocation", "cudaMalloc cudaFreeHost cudaHostAlloc cuMemFree hipHostMalloc cuMemMap"),
        ("async_allocation", "cudaMallocAsync cuMemFreeAsync cudaMallocFromPoolAsync"),
        ("other", "cudaStreamIsCapturing cudaLaunchHostFunc cudaMemGetInfo cublasGemm INVALID"),
    ],
)
def test_the_three_apis_share_their_kinds(kind, names):
    assert {api.kind(name) for name in names.split()} == {kind}


def test_nanoseconds_survive_a_timestamp_since_1970(path):
    call = '{"ph":"X","cat":"cuda_runtime","name":"cudaFree","pid":1,"tid":1,"ts":%s,"dur":0.001}'
    path.write_text(f"[{call % '1700000000000000.001'},{call % '1700000000000000.004'}]")
    assert analysed(path)["duration_ns"] == 4


@both
def test_a_driver_call_inside_a_runtime_call_is_not_counted_again(path, profiler):
    program = Program()
    program.call("cudaLaunchKernel", 9 * US)
    program.now -= 7 * US
    program.launch(name="cuLaunchKernel")
    program.thread, program.now = 102, 2001  # At the same time, but on another thread.
    program.launch(name="cuLaunchKernel")
    program.thread, program.now = 101, 10_001  # Directly after the runtime call.
    program.launch(name="cuLaunchKernel")
    assert totals(getattr(program, profiler)(path)) == {
        "cudaLaunchKernel": (1, 9000, 9000),
        "cuLaunchKernel": (2, 10_000, 5000),
    }


@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_truncated_trace_gives_its_whole_events_and_a_warning(path, is_compressed):
    program = Program()
    for _ in range(5):
        program.call("cudaEventRecord")
    whole = program.pytorch(path).read_bytes()
    if is_compressed:  # Without compression, the archive holds the text as it is.
        whole = gzip.compress(whole, compresslevel=0)
    path.write_bytes(whole[: whole.rindex(b'"dur"')])
    found = analysed(path)
    assert found["calls"][0]["count"] == 4
    assert "is truncated" in found["warnings"][0]
    assert found["summary"].startswith("Cannot tell")


def test_a_cut_at_any_byte_is_reported(path):
    whole = training([1]).pytorch(path).read_bytes()
    for size in range(0, len(whole), 7):
        path.write_bytes(whole[:size])
        with contextlib.suppress(StreamgaugeError):
            assert load(path).damage == ["is truncated"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_truncated_database_gives_what_it_has_and_a_warning(path, pack):
    whole = pack(training([1] * 100).nsight(path).read_bytes())
    path.write_bytes(whole[: len(whole) * 9 // 10])
    trace = load(path)
    assert "is truncated" in trace.damage
    assert len(trace.calls)


def test_an_invalid_event_is_skipped_and_reported(path):
    document = json.loads(training([1]).pytorch(path).read_text())
    call = document["traceEvents"][0]
    document["traceEvents"] += [call | {"dur": "long"}, call | {"dur": -1}, call | {"ts": 1e99}, 7]
    path.write_text(json.dumps(document))
    assert totals(path)["cudaLaunchKernel"][0] == 3
    assert "invalid fields (4)" in analysed(path)["warnings"][0]


def test_a_byte_order_mark_and_a_name_that_is_not_utf_8_are_accepted(path):
    content = training([1]).pytorch(path).read_bytes().replace(b"aten::item", b"aten::\xff")
    path.write_bytes(b"\xef\xbb\xbf" + content)
    assert analysed(path)["findings"][0]["where"] == "aten::\N{REPLACEMENT CHARACTER}"


@both
def test_a_trace_without_gpu_calls_says_so(path, profiler):
    program = Program()
    with program.range("aten::add"):
        pass
    found = analysed(getattr(program, profiler)(path))
    assert (found["summary"], found["calls"]) == ("The trace has no CUDA or HIP calls.", [])
    assert "record it with" in found["warnings"][0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (gzip.compress(b""), "is empty"),
        (b"name,time\n", "is neither a trace"),
        (b'{"context": {}, "benchmarks": []}', "is neither a trace"),
        (b'{"traceEvents": [{"ph": "X"', "ends before its first event"),
        (b'{"traceEvents": [{"ph": "M"},]}', "is not valid JSON"),
        (b'{"traceEvents": ' + b"[" * 60_000, "nest"),
        (b'{"traceEvents": ["' + b"x" * 9 * 2**20, "8 MB without a complete event"),
        (b"\x1f\x8b" + b"not an archive", "cannot be read"),
        (b"SQLite format 3\0" + b"x" * 200, "export it again"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(path, content, message):
    path.write_bytes(content)
    with pytest.raises(StreamgaugeError, match=message):
        load(path)


def test_a_missing_file_a_folder_and_an_nsight_report_are_refused(tmp_path):
    for path, message in [
        (tmp_path / "missing.json", "No such file"),
        (tmp_path, "not a regular file"),
        (tmp_path / "my run.nsys-rep", "`nsys export --type sqlite '.*/my run.nsys-rep'`"),
    ]:
        with pytest.raises(StreamgaugeError, match=message):
            load(path)


def test_a_file_over_the_size_limit_is_refused_before_it_is_parsed(path, monkeypatch):
    with path.open("wb") as sparse:
        sparse.truncate(read.MAX_BYTES + 1)
    with pytest.raises(StreamgaugeError, match="over 4 GB"):
        load(path)
    monkeypatch.setattr(read, "MAX_BYTES", 2**20)
    path.write_bytes(gzip.compress(bytes(2**22)))
    with pytest.raises(StreamgaugeError, match="uncompressed; trace fewer steps"):
        load(path)


@both
def test_too_many_events_are_refused(path, profiler, monkeypatch):
    monkeypatch.setattr(builder, "MAX_EVENTS", 10)
    with pytest.raises(StreamgaugeError, match="more than 10 events"):
        load(getattr(training([1, 1]), profiler)(path))


def test_only_a_json_trace_needs_ijson(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ijson", None)
    assert len(load(training([1]).nsight(path)).calls) == 5
    with pytest.raises(StreamgaugeError, match="pip install ijson"):
        load(training([1]).pytorch(path))


def test_a_database_with_another_schema_is_refused(path):
    execute(path, "CREATE TABLE users (name)")
    with pytest.raises(StreamgaugeError, match="not one from `nsys export"):
        load(path)
    execute(path, "CREATE TABLE StringIds (id, value); CREATE TABLE NVTX_EVENTS (start)")
    with pytest.raises(StreamgaugeError, match="no such column"):
        load(path)


def test_a_database_is_read_without_a_lock_a_journal_or_a_change(path):
    execute(training([1]).nsight(path), "PRAGMA journal_mode = WAL")
    before = path.read_bytes()
    assert len(load(path).calls) == 5
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
    with contextlib.closing(sqlite3.connect(path)) as writer:
        writer.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
        assert len(load(path).calls) == 5


def test_two_processes_that_each_see_one_gpu_use_two_gpus(path):
    program = Program()
    for program.process in (100, 200):
        program.launch()
    execute(
        program.nsight(path),
        """
        CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
        INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (2, 0, 100), (3, 0, 200);
        INSERT INTO TARGET_INFO_GPU VALUES (2, 'Other GPU'), (3, 'Other GPU');
        """,
    )
    trace = load(path)
    assert ([each.device for each in trace.streams], trace.device_name) == ([2, 3], "Other GPU")


def test_nvtx_names_lose_the_details_that_pytorch_appends(path):
    program = Program()
    for n in (1, 2):
        with program.range(f"aten::item, seq = {n}, op_id = {n}"):
            program.synchronize()
    (finding,) = analysed(program.nsight(path))["findings"]
    assert (finding["where"], finding["count"]) == ("aten::item", 2)
