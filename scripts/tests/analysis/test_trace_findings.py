"""What `trace` finds in programs whose timing is known exactly."""

import pytest
from built import ROOT
from invented_traces import US, Program, analysed, invoke, training
from result_documents import processes, text


@pytest.fixture(params=["pytorch", "nsight"])
def analyse(request, tmp_path):
    return lambda program, *flags: analysed(getattr(program, request.param)(tmp_path / "t"), *flags)


@pytest.fixture
def from_pytorch(tmp_path):
    return lambda program, *flags: analysed(program.pytorch(tmp_path / "t.json"), *flags)


def listed(found, *keys):
    return [tuple(each[key] for key in keys) for each in found["findings"]]


def call(found, name):
    return next(each for each in found["calls"] if each["name"] == name)


def test_a_wait_has_its_place_and_the_idle_time_until_the_next_work(analyse):
    program = Program()
    program.launch(100 * US)
    with program.range("forward"), program.range("loss"), program.range("aten::item"):
        program.synchronize()
    program.now += 30 * US
    program.launch()
    found = analyse(program)
    assert listed(found, "kind", "where", "count", "total_ns", "idle_ns", "explained_idle_ns") == [
        ("host_wait", "loss > aten::item", 1, 99 * US, 38 * US, 38 * US)
    ]
    assert found["gpu_idle_ns"] == 40 * US


def test_a_short_wait_is_not_blamed_for_slow_host_code_after_it(analyse):
    program = Program()
    program.launch(10 * US)
    program.synchronize()
    program.now += 1000 * US
    program.launch()
    found = analyse(program)
    assert listed(found, "idle_ns", "explained_idle_ns") == [(1005 * US, 12 * US)]
    assert "of which the blocking explains at most 12.0 µs" in found["summary"]


@pytest.mark.parametrize("delay", [0, 500 * US], ids=["running", "enqueued"])
def test_the_gpu_is_not_idle_while_another_stream_has_work(analyse, delay):
    program = Program(stream=8)
    program.launch(1000 * US, delay=delay)
    program.stream = 7
    program.launch(100 * US)
    program.synchronize()
    program.now += 700 * US
    program.launch()
    found = analyse(program)
    assert (listed(found, "idle_ns"), found["gpu_idle_ns"]) == ([(0,)], 0)
    assert "The GPU still had work after it." in found["findings"][0]["text"]
    assert ("may lack some kernels" in found["summary"]) == bool(delay)


def test_a_wait_for_the_second_gpu_is_judged_by_that_gpu(analyse):
    program = Program(gpu=1)
    program.launch(100 * US)
    program.gpu = 0
    program.launch(10_000 * US)
    program.gpu = 1
    program.synchronize()
    program.launch()
    assert listed(analyse(program), "idle_ns") == [(5 * US,)]


def test_one_gap_counts_once_and_a_later_wait_finds_the_gpu_idle(analyse):
    program = Program()
    program.launch()
    program.synchronize()
    program.synchronize("cudaEventSynchronize")
    program.launch()
    found = analyse(program)
    assert listed(found, "idle_ns") == [(7 * US,), (0,)]
    assert "the host was not waiting for the GPU" in found["findings"][1]["text"]


def test_the_state_of_the_gpu_is_unknown_before_its_first_traced_work(analyse):
    program = Program()
    program.synchronize()
    program.launch(delay=1000 * US)
    assert listed(analyse(program), "idle_ns") == [(None,)]


def test_idle_time_is_unknown_if_many_launches_have_no_work(analyse):
    program = Program()
    program.launch()
    program.synchronize()
    program.call("cudaLaunchKernel")
    program.launch()
    found = analyse(program)
    assert (listed(found, "idle_ns"), found["gpu_idle_ns"]) == ([(None,)], None)
    assert "no GPU activity for 33% of the launches" in found["summary"]


def test_only_pageable_and_synchronous_host_copies_are_findings(analyse):
    program = Program()
    program.launch()
    for kind in ("download", "upload", "upload", "pinned", "device"):
        program.copy(kind)
    for kind in ("pinned", "device"):
        program.copy(kind, "cudaMemcpy")
    found = analyse(program)
    assert listed(found, "kind", "direction", "count", "total_ns") == [
        ("pageable_copy", "to_host", 1, 104 * US),
        ("pageable_copy", "to_device", 2, 20 * US),
        ("host_wait", "to_device", 1, 10 * US),
    ]
    assert ".item()" in found["findings"][0]["fix"]
    assert "pin_memory" in found["findings"][1]["fix"]


def test_a_copy_from_unknown_memory_is_no_all_clear(analyse):
    program = Program()
    program.copy("unknown", "hipMemcpyAsync")
    found = analyse(program)
    assert found["findings"] == []
    assert "does not show if copies blocked" in found["summary"]


def test_an_allocation_is_a_finding_only_if_it_blocked(analyse):
    program = Program()
    program.launch(500 * US)
    program.call("cudaMalloc", 20 * US)
    program.call("cudaMallocAsync", 200 * US)
    program.synchronize("cudaFree")
    assert listed(analyse(program), "kind", "functions", "total_ns") == [
        ("blocking_allocation", ["cudaFree"], 282 * US)
    ]


def test_only_the_synchronize_that_stops_the_profiler_is_not_a_finding(from_pytorch):
    program = Program()
    program.launch()
    program.synchronize("cudaDeviceSynchronize")
    program.stop_profiler()
    found = from_pytorch(program)
    assert listed(found, "kind", "count", "total_ns") == [("device_synchronize", 1, 102 * US)]
    assert call(found, "cudaDeviceSynchronize")["count"] == 2


def test_a_last_synchronize_inside_a_range_is_the_programs_own(analyse):
    program = Program()
    with program.range("benchmark"):
        program.launch()
        program.synchronize("cudaDeviceSynchronize")
    assert listed(analyse(program), "kind", "where") == [("device_synchronize", "benchmark")]


def test_a_loop_of_queries_is_polling_but_single_queries_and_a_watchdog_are_not(analyse):
    program = Program()
    for queries in (7, 7, 20):
        program.launch()
        for _ in range(queries):
            program.call("cudaEventQuery")
    program.thread = 102
    for _ in range(30):
        program.call("cudaEventQuery")
        program.now += 100_000 * US
    assert listed(analyse(program), "kind", "count", "total_ns") == [("polling", 20, 20 * US)]


@pytest.mark.parametrize(
    ("pause", "destroys", "expected"),
    [(0, True, [("event_churn", 80)]), (100_000 * US, True, []), (0, False, [])],
    ids=["frequent", "rare", "a pool"],
)
def test_events_are_short_lived_if_they_are_destroyed_often(analyse, pause, destroys, expected):
    program = Program()
    for _ in range(40):
        program.call("cudaEventCreateWithFlags")
        program.call("cudaEventDestroy" if destroys else "cudaEventRecord")
        program.now += pause
    assert listed(analyse(program), "kind", "count") == expected


def test_python_frames_of_the_user_name_a_place(from_pytorch):
    program = Program()
    frames = "train.py(12): log", "torch/_tensor.py(9): __bool__", "<built-in method item>"
    outer, library, built_in = (program.range(name, "python_function") for name in frames)
    with outer, library, built_in:
        program.synchronize()
    assert listed(from_pytorch(program), "where") == [("train.py(12): log",)]


def test_costs_per_step_leave_out_calls_outside_the_steps(analyse):
    program = Program()
    program.call("cudaEventRecord", 900 * US)
    for step in (1, 2):
        with program.range(f"iteration {step}"):
            program.launch()
            for _ in range(step):
                program.call("cudaEventRecord", 10 * US)
            program.synchronize()
    found = analyse(program)
    record = call(found, "cudaEventRecord")
    assert (found["steps"], record["per_step"], record["per_step_ns"]) == (2, 1.5, 15 * US)
    assert record["share"] == 930 * US / found["duration_ns"]
    assert listed(found, "where", "count") == [("iteration N", 2)]


def test_step_selects_other_ranges_and_must_match(analyse, tmp_path):
    program = Program()
    for _ in range(3):
        with program.range("decode"):
            program.launch()
    assert analyse(program, "--step=dec.*")["steps"] == 3
    assert analysed(tmp_path / "t")["steps"] == 0
    for step, message in [("dec", "no range"), ("(", "not a regular expression")]:
        done = invoke("trace", tmp_path / "t", "--step", step)
        assert (done.exit_code, message in done.stderr) == (2, True)


def test_a_step_that_the_profiler_cut_short_is_left_out(from_pytorch):
    program = training([1, 1])
    with program.range("ProfilerStep#3"):
        pass
    assert from_pytorch(program)["steps"] == 2


def test_a_share_is_an_average_over_the_processes(tmp_path):
    program = Program()
    for program.process in (100, 200):
        program.now = 1
        program.call("cudaStreamSynchronize")
    assert analysed(program.nsight(tmp_path / "t"))["calls"][0]["share"] == 1


def test_a_clock_of_whole_microseconds_is_too_coarse_for_short_calls(from_pytorch):
    program = Program(now=0)
    program.launch()
    for _ in range(10):
        program.call("cudaEventQuery", 0)
    found = from_pytorch(program)
    assert [(c["name"], c["is_coarse"]) for c in found["calls"]] == [
        ("cudaLaunchKernel", False),
        ("cudaEventQuery", True),
    ]
    assert "or up to 10.0 µs because the clock is coarse" in found["findings"][0]["text"]
    program.call("cudaEventQuery", 1)
    assert not any(each["is_coarse"] for each in from_pytorch(program)["calls"])


def test_the_built_in_reference_of_the_traced_gpu_is_the_default_baseline(analyse, tmp_path):
    program = Program(gpu_name="NVIDIA H200")
    program.call("cudaEventQuery")
    built_in = analyse(program)["calls"][0]["suite_ns"]
    assert list(built_in) == ["query/event/pending", "query/event/complete"]
    explicit = analysed(tmp_path / "t", "--baseline", ROOT / "reports/nvidia-h200")
    assert explicit["calls"][0]["suite_ns"] == built_in


def test_a_baseline_supplies_the_costs_of_the_closest_device(from_pytorch, tmp_path):
    (folder := tmp_path / "baseline").mkdir()
    for n, (name, ns) in enumerate([("First GPU", 100), ("Example GPU", 200)]):
        context = {"device": f"cuda:{n}", "device_name": name, "device_kind": "gpu"}
        (folder / f"{n}.json").write_text(text(processes("launch/enqueue", ns), **context))
    found = from_pytorch(training([0]), "--baseline", folder)
    assert call(found, "cudaLaunchKernel")["suite_ns"] == {"launch/enqueue": 200}
    other = from_pytorch(training([0], gpu_name="Third GPU"), "--baseline", folder)
    assert "on First GPU, but the trace is from Third GPU" in other["limits"][-1]
