"""From two traces, through `trace --save`, to the verdict of `compare` and `track`."""

import json

import pytest
from invented_histories import store
from invented_traces import US, Program, analysed, invoke, training
from scratch_repository import Scratch

STRICT = "--fail-on-inconclusive"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def save(tmp_path):
    """Saves each program as one more commit of the folder `history`."""

    def save_all(*programs, profiler="pytorch"):
        for n, program in enumerate(programs):
            trace = getattr(program, profiler)(tmp_path / f"{n}.trace")
            done = invoke("trace", trace, "--save", f"history/{n}.json", "--commit", str(n) * 40)
            assert done.exit_code == 0, done.stderr

    return save_all


def judged(*flags):
    commands = ["compare", "history/0.json", "history/1.json"], ["track", "history"]
    return [invoke(*command, *flags) for command in commands]


def statuses(flag):
    return [done.exit_code for done in judged(flag)]


@pytest.mark.parametrize("profiler", ["pytorch", "nsight"])
@pytest.mark.parametrize("before", [0, 1, 50])
def test_one_more_synchronize_per_step_fails_both_commands(save, profiler, before):
    save(training([before] * 3), training([before + 1] * 3), profiler=profiler)
    for done in judged("--fail-on-regression"):
        assert done.exit_code == 1
        assert f"trace/host_waits rose from {before} to {before + 1} per step" in done.stdout


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ([2, 2, 2], [2, 2, 2], "same"),
        ([2, 2, 2], [2] * 9, "same"),
        ([2] * 9, [2, 2], "same"),
        ([5, 2, 2, 2, 2], [5, 2], "same"),  # The first step is always more expensive.
        ([2, 3], [2, 3, 2, 3, 2], "same"),
        ([2, 2, 9], [2, 2, 2], "same"),
        ([2, 2, 2], [1] * 5, "better"),
        ([2, 2, 2], [3] * 7, "worse"),
        ([2, 2, 2, 9], [3, 3], "worse"),  # The mean fell, because the base has a logging step.
        ([2, 2, 2, 2], [2, 3, 2, 3], "worse"),
        ([2], [3], "worse"),
        ([2, 2, 2, 2, 3], [3] * 4, "worse"),
        ([2, 2, 2, 2, 3], [3], "inconclusive"),
        ([2, 2, 2], [2, 2, 9], "inconclusive"),
        ([2, 2, 2], [2, 2, 2, 2, 9], "inconclusive"),
        ([2, 3], [3, 3, 3, 3], "inconclusive"),
        ([2, 2, 2, 2, 3], [2, 3, 3, 3], "inconclusive"),
    ],
    ids=str,
)
def test_the_verdict_does_not_depend_on_the_number_of_steps(save, before, after, verdict):
    save(training(before), training(after))
    compared, tracked = (json.loads(done.stdout) for done in judged("--format=json"))
    outcome = {"worse": "regression", "inconclusive": "cannot tell"}.get(verdict, "no regression")
    assert (compared["outcome"], tracked["newest"]["outcome"]) == (outcome, outcome)
    expected = {"name": "trace/host_waits", "verdict": verdict, "before": before, "after": after}
    assert expected.items() <= compared["counts"][0].items()
    assert [each["verdict"] for each in tracked["counts"]] == [verdict] * (verdict != "same")
    assert statuses("--fail-on-regression") == [verdict == "worse"] * 2
    assert statuses(STRICT) == [outcome != "no regression"] * 2


def test_the_time_of_a_wait_is_not_judged(save):
    slow = training([1, 1])
    for event in slow.events:
        event.start, event.end = 10 * event.start, 10 * event.end
    save(training([1, 1]), slow)
    for done in judged(STRICT):
        assert (done.exit_code, "no count rose" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    ("case", "add"),
    [
        ("pageable_copies", lambda program: program.copy("upload")),
        ("allocations", lambda program: program.call("cudaMalloc")),
        ("device_synchronizes", lambda program: program.call("cudaDeviceSynchronize")),
    ],
)
def test_without_steps_a_trace_of_the_same_work_is_judged_as_a_whole(save, case, add):
    base, new = Program(), Program()
    add(new)
    for program in (base, new):
        program.launch()
    save(base, new)
    for done in judged("--fail-on-regression"):
        assert done.exit_code == 1
        assert f"trace/{case} rose from 0 to 1 per trace of 1 launch" in done.stderr


def test_without_steps_a_longer_trace_has_no_verdict(save):
    base, new = Program(), Program()
    for program in (base, new, new):
        program.launch(US)
        program.synchronize()
    save(base, new)
    for done in judged("--fail-on-regression"):
        assert (done.exit_code, "rose" in done.stdout) == (1, False)
        assert "now per trace of 2 launches" in done.stdout


def test_track_looks_past_a_commit_whose_trace_has_no_steps(save):
    unmarked = Program()
    unmarked.launch()
    save(training([0, 0]), unmarked, training([1, 1]))
    done = invoke("track", "history", "--fail-on-regression")
    assert (done.exit_code, "rose from 0 to 1 per step" in done.stderr) == (1, True)


def ranks(*waits):
    each = [training(own, process=n, gpu=n, correlation=1000 * n) for n, own in enumerate(waits)]
    return Program(events=[event for rank in each for event in rank.events])


@pytest.mark.parametrize("profiler", ["pytorch", "nsight"])
@pytest.mark.parametrize(
    ("new", "verdict"), [([[0, 0, 1], [0, 0, 1]], "inconclusive"), ([[1] * 4, [0] * 4], "worse")]
)
def test_the_ranks_of_one_trace_share_their_steps(save, profiler, new, verdict):
    save(ranks([0] * 3, [0] * 3), ranks(*new), profiler=profiler)
    counts = json.loads(judged("--format=json")[0].stdout)["counts"]
    assert (counts[0]["verdict"], counts[0]["per"]) == (verdict, "step of 2 processes")


def test_the_profiler_stops_each_rank_with_its_own_synchronize(tmp_path):
    assert analysed(ranks([0], [0]).pytorch(tmp_path / "t.json"))["findings"] == []


@pytest.mark.parametrize(
    ("new", "status"), [([[0, 0, 1], [0, 1, 0]], 0), ([[1, 1, 1], [0, 0, 0]], 1)]
)
def test_a_folder_may_hold_one_trace_for_each_rank(tmp_path, new, status):
    for side, waits in ("base", [[0] * 3] * 2), ("new", new):
        for n, own in enumerate(waits):
            invoke("trace", training(own).pytorch(tmp_path / "t.json"), f"--save={side}/{n}.json")
    assert invoke("compare", "base", "new", "--fail-on-regression").exit_code == status
    assert invoke("compare", "base", "new", STRICT).exit_code == 1


def test_a_light_first_step_counts_and_calls_outside_the_steps_are_reported(tmp_path):
    program = Program()
    program.synchronize()
    for step, launches in enumerate([3, 9, 9, 1]):
        with program.range(f"ProfilerStep#{step}"):
            for _ in range(launches):
                program.launch()
            program.synchronize()
    found = analysed(program.pytorch(tmp_path / "t.json"), "--save=out.json")
    assert json.loads((tmp_path / "out.json").read_text())["cases"][0]["count"]["each"] == [1] * 3
    assert any("leave out 2 calls that can block" in each for each in found["limits"])


def test_a_count_that_the_base_lacks_has_no_verdict(save):
    base, new = Program(), Program()
    base.copy("unknown")
    new.copy("upload")
    save(base, new)
    for done in judged(STRICT):
        assert (done.exit_code, "pageable_copies was not counted before" in done.stdout) == (
            1,
            True,
        )


@pytest.mark.parametrize("command", ["report", "fleet"])
def test_commands_that_judge_only_times_refuse_counts(save, command):
    save(training([1]))
    done = invoke(command, "history")
    assert (done.exit_code, "only compare and track" in done.stderr) == (2, True)


def test_a_truncated_trace_does_not_pass(save, tmp_path):
    save(training([1] * 4), training([1] * 4))
    whole = (tmp_path / "1.trace").read_bytes()
    (tmp_path / "1.trace").write_bytes(whole[: len(whole) // 2])
    invoke("trace", "1.trace", "--save=history/1.json", "--commit", "1" * 40)
    for done in judged("--fail-on-regression"):
        assert (done.exit_code, "the trace is truncated" in done.stderr) == (1, True)


def test_track_skips_a_truncated_trace_of_an_earlier_commit(save, tmp_path):
    save(training([1] * 4), training([0] * 4))
    (tmp_path / "1.trace").write_bytes((tmp_path / "1.trace").read_bytes()[:-10])
    invoke("trace", "1.trace", "--save=history/1.json", "--commit", "1" * 40)
    invoke("trace", "0.trace", "--save=history/2.json", "--commit", "2" * 40)
    assert invoke("track", "history", STRICT).exit_code == 0


def test_track_blames_only_the_commit_that_added_the_call(save):
    save(training([1, 1]), training([2, 2]), training([2, 2]))
    done = invoke("track", "history", STRICT, "--format=json", "--output=site")
    assert done.exit_code == 0
    assert [each["commit"] for each in json.loads(done.stdout)["counts"]] == ["1" * 40]


def test_the_first_trace_of_a_history_has_no_verdict(save):
    save(training([1]))
    done = invoke("track", "history", STRICT)
    assert (done.exit_code, "no earlier commit has counts" in done.stdout) == (1, True)


def test_counts_share_a_history_with_times(save, tmp_path):
    save(training([1, 1]), training([2, 2]))
    for n in range(2):
        store(tmp_path / "history", n, {"a": 100}, commit=str(n) * 40)
    found = json.loads(invoke("track", "history", "--series=ci", "--format=json").stdout)["newest"]
    assert found["regressions"] == ["trace/host_waits rose from 1 to 2 per step"]
    assert [each["name"] for each in found["cases"]] == ["a"]


def test_save_records_the_commit_of_the_checkout(tmp_path, monkeypatch):
    repo = Scratch(tmp_path / "repo")
    commit = repo.commit(1)
    monkeypatch.chdir(repo.root)
    invoke("trace", training([1]).pytorch(tmp_path / "t.json"), "--save", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())["context"]["commit"] == commit


def test_save_neither_overwrites_a_trace_nor_stores_counts_without_gpu_work(tmp_path):
    trace = training([1]).pytorch(tmp_path / "t.json")
    before = trace.read_bytes()
    assert (invoke("trace", trace, "--save", trace).exit_code, trace.read_bytes()) == (2, before)
    done = invoke("trace", training([]).pytorch(trace), "--save=out.json")
    assert (done.exit_code, "nothing was saved" in done.stderr) == (2, True)
    assert not (tmp_path / "out.json").exists()
