"""`run --bench`, `run --list` and `--rules`, with fake programs and with the real binaries."""

import json
import os
import shlex
import subprocess

import pytest
from built import BUILD, needs_cuda_build
from invented_histories import invoke, store
from scratch_repository import FAKE, Scratch
from staged_binaries import COMMAND, Stage

from streamgauge.measure.machine import cpu_model
from streamgauge.measure.programs import bench_program
from streamgauge.render.report.plots import layout
from streamgauge.results.read import load

CHECKER = f"{BUILD}/bin/streamgauge-check --filter=^order.fifo"


def run(*flags, output="out"):
    return invoke("run", "--processes=2", f"--output={output}", *flags)


def install(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)
    return f"./{path.name}"


@pytest.fixture(autouse=True)
def _without_figures(monkeypatch):
    """They take most of the time, and have their own tests."""
    monkeypatch.setattr(layout, "panels", lambda *_: [])


@pytest.fixture
def plain(tmp_path, monkeypatch):
    """Returns a function that installs a fake plain program, and returns its command."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STREAMGAUGE_BIN", str(BUILD / "bin"))

    def program(times, **script):
        script |= {"times": times, "side": "A", "log": str(tmp_path / "log")}
        return install(tmp_path / "sort", f'exec {FAKE} {shlex.quote(json.dumps(script))} "$@"')

    return program


def test_each_sample_of_a_plain_program_comes_from_a_fresh_process(plain, tmp_path):
    command = plain({"BM_a/8": 1, "BM_b": 2}, more={"label": "avx2", "bytes_per_second": 5})
    done = run("--bench", f"nice {command}")
    assert done.exit_code == 0, done.output
    result = load(tmp_path / "out/sort.json")
    times = {name: [s.real_ns for s in case.samples] for name, case in result.cases.items()}
    assert times == {"BM_a/8": [1000, 1000], "BM_b": [2000, 2000]}
    assert len(set((tmp_path / "log").read_text().splitlines())) == 4
    case = result.cases["BM_b"]
    assert (case.label, case.samples[0].counters) == ("avx2", {"bytes_per_second": 5})
    assert result.sample_is_process
    assert (result.context.cpu_model, result.context.host_name) == (cpu_model(), os.uname()[1])
    assert (result.checks, result.context.device, result.context.incomplete) == ((), "", "")


@needs_cuda_build
def test_the_result_of_a_plain_program_records_the_gpu(plain, tmp_path, monkeypatch):
    command = plain({"a": 1})
    (tmp_path / "streamgauge-bench").symlink_to(BUILD / "testing/stand-in-bench")
    monkeypatch.setenv("STREAMGAUGE_BIN", str(tmp_path))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "testing"))
    assert run("--bench", f"CUDA_VISIBLE_DEVICES=0 {command}").exit_code == 0
    context = load(tmp_path / "out/sort.json").context
    assert all((context.device_name, context.driver_version, context.gpu_uuid))
    assert context["CUDA_VISIBLE_DEVICES"] == "0"
    assert not {"commit", "compiler", "cuda_runtime"} & set(context)  # They describe our build.


def test_a_plain_program_is_measured_without_our_binaries(plain, tmp_path, monkeypatch):
    command = plain({"a": 1})
    monkeypatch.setenv("STREAMGAUGE_BIN", str(tmp_path))
    done = run("--bench", command)
    assert (done.exit_code, "the GPU and its driver are not recorded" in done.stderr) == (0, True)
    assert load(tmp_path / "out/sort.json").context.cpu_model == cpu_model()


@pytest.mark.parametrize(
    ("fault", "message"),
    [("crash", "exited with status 9"), ("hang", "the process hung"), ("error", "no premise")],
)
def test_a_failing_case_of_a_plain_program_loses_no_other(plain, tmp_path, fault, message):
    done = run("--bench", plain({"bad": fault, "good": 1}), "--case-timeout=2")
    assert (done.exit_code, f"bad failed: {message}" in done.stdout) == (2, True)
    assert len(load(tmp_path / "out/sort.json").cases["good"].samples) == 2


def test_the_results_of_a_plain_program_can_be_compared_and_tracked(plain, tmp_path, monkeypatch):
    repo = Scratch(tmp_path / "repo")
    monkeypatch.chdir(repo.root)
    for ns in (1, 2):
        repo.commit({"a": ns})
        assert run("--bench=sh bench.sh", output="../history").exit_code == 0
    files = sorted(tmp_path.glob("history/*.json"))
    assert [(c.commit, c.dirty) for c in (load(file).context for file in files)] == [
        (commit, False) for commit in repo.commits
    ]
    (row,) = json.loads(invoke("compare", *files, "--format=json").stdout)["rows"]
    assert (row["verdict"], row["ratio"]) == ("slower", pytest.approx(2))
    tracked = json.loads(invoke("track", "../history", "--repo=.", "--format=json").stdout)
    assert (tracked["newest"]["commit"], tracked["series"][0]["points"]) == (repo.commits[-1], 2)


def test_a_commit_that_the_program_reports_is_kept(stage, tmp_path, monkeypatch):
    staged = stage(context={"commit": "abc"})
    repo = Scratch(tmp_path / "repo")
    repo.commit(1)
    monkeypatch.chdir(repo.root)
    assert run("--bench", staged.bench).exit_code == 0
    context = load(repo.root / "out/host-0.json").context
    assert (context.commit, context.commit_date) == ("abc", None)


@pytest.mark.parametrize(("gpus", "series"), [(["H100"], 1), (["H100", "A100"], 3)])
def test_a_history_without_the_gpu_continues_if_only_one_gpu_fits(tmp_path, gpus, series):
    for number, gpu in enumerate(["", *gpus]):
        store(tmp_path, number, {"a": 1}, device="", device_name=gpu)
    assert len(json.loads(invoke("track", tmp_path, "--format=json").stdout)["series"]) == series


def test_a_harness_program_replaces_our_cases_and_rules(stage, tmp_path):
    ours = stage()
    theirs = Stage(tmp_path / "theirs", cases=["mine/a"], gpus=1)
    (theirs.folder / "streamgauge-bench").rename(theirs.folder / "my bench")
    assert run("--bench", "'theirs/my bench'").exit_code == 0
    result = load(tmp_path / "out/cuda-0.json")
    assert (list(result.cases), len(result.cases["mine/a"].samples)) == (["mine/a"], 2)
    assert (result.checks, ours.log) == ((), [])


@pytest.mark.parametrize("is_plain", [True, False])
def test_rules_go_with_our_cases_or_with_a_plain_program(plain, tmp_path, is_plain):
    flags = ["--bench", plain({"a": 1})] if is_plain else ["--device=host", "--filter=atomic_load"]
    assert run("--rules", CHECKER, "--quick", *flags).exit_code == 0
    result = load(*tmp_path.glob("out/*.json"))
    assert [(check.id, check.status) for check in result.checks] == [("order.fifo", "pass")]
    assert list(result.cases) == ["a" if is_plain else "floor/atomic_load"]


def test_check_runs_the_given_rules_and_passes_on_a_failure():
    rules = f"STREAMGAUGE_FAULT=query-ignores-running {BUILD}/testing/faulty-check"
    flags = ["--rules", rules, "--device=faulty", "--filter=stream.query-running"]
    done = subprocess.run([*COMMAND, "check", *flags], capture_output=True, text=True)
    assert (done.returncode, "Rules about faulty:0: 1 fail" in done.stdout) == (1, True)


def test_list_shows_the_selected_cases_and_measures_nothing(stage, tmp_path):
    staged = stage(skip={"a/two": "no gates"}, declared={"a/one": {"description": "The first."}})
    done = run("--list", "--filter=one|two")
    lines = [line.split() for line in done.stdout.splitlines()]
    assert lines[0] == ["host:0:", "2", "cases"]
    assert lines[-2:] == [["a/one", "The", "first."], ["a/two", "no", "gates"]]
    assert ({what for _, what in staged.log}, (tmp_path / "out").exists()) == ({"start"}, False)


def test_list_shows_the_cases_of_a_plain_program(plain, tmp_path):
    done = run("--list", "--bench", plain({"BM_a/1": 1, "BM_a/2": 1, "BM_b": 1}), "--filter=_a")
    assert done.stdout.split()[-2:] == ["BM_a/1", "BM_a/2"]
    assert not (tmp_path / "log").exists()


@pytest.mark.parametrize("flag", ["--bench", "--rules"])
@pytest.mark.parametrize(
    ("command", "message"),
    [
        (" ", "is empty"),
        ("'./program", "No closing quotation"),
        ("./absent", "./absent does not exist"),
        ("absent", "is not on PATH; for a file in this folder, write ./absent"),
        ("A=1 ./absent", "exited with status 127"),
        ("./", "is a folder"),
        ("./text", "./text is not executable"),
        ("./program 'exit 0'", "needs a program that links"),
        ("./program 'echo $*'", "needs a program that links"),
        ("./program 'echo no such flag >&2; exit 1'", "exited with status 1: no such flag"),
        ("./program 'kill -KILL $$'", "crashed (Killed)"),
        ("./program 'exec tail -f /dev/null'", "hung: not finished after"),
    ],
)
def test_a_bad_command_is_rejected_in_one_line(stage, tmp_path, flag, command, message):
    staged = stage()
    install(tmp_path / "program", 'eval "$1"')
    (tmp_path / "text").touch()
    done = run(flag, command, f"--case-timeout={0.2 if 'hung' in message else 30}")
    assert (done.exit_code, done.output.count("\n")) == (2, 1)
    assert message in done.stderr
    assert (staged.log, (tmp_path / "out").exists()) == ([], False)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--device=cuda:1"], "choose a GPU with CUDA_VISIBLE_DEVICES"),
        (["--python"], "--python does not apply to a plain Google Benchmark program"),
        (["--profile"], "--profile does not apply"),
        (["--filter=z"], "matches no case; `streamgauge run --bench ./sort --list` shows them"),
        (["--filter=z", "--list"], "matches no case"),
        (["--rules=./sort"], "--rules needs a program that links streamgauge::check_main"),
        (["--rules", CHECKER, "--no-check"], "--no-check skips the rules that --rules names"),
        (["--bench=streamgauge-bench --device=host"], "move --device out of the --bench command"),
        (["--bench=streamgauge-check"], "--bench needs a program that links Google Benchmark"),
    ],
)
def test_flags_that_do_not_fit_the_program_are_rejected(plain, tmp_path, flags, message):
    done = run("--bench", plain({"a": 1}), *flags)
    assert (done.exit_code, done.output.count("\n")) == (2, 1)
    assert message in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("device", [None, "cuda:0"])
def test_fleet_suggests_measuring_the_same_program_again(tmp_path, device):
    for number in range(2):
        facts = {"executable": "./mine", "repetition": "process", "host_name": f"node{number}"}
        store(tmp_path, number, {"a": 1}, device=device, **facts)
    command = json.loads(invoke("fleet", tmp_path, "--format=json").stdout)["command"]
    assert command.startswith("streamgauge run --bench ./mine --output ")


@pytest.mark.parametrize(
    ("offered", "given", "flags"),
    [(True, "", ["=0.001"]), (True, "=2", ["=2"]), (False, "", [])],
)
def test_a_plain_program_warms_up_if_it_can(tmp_path, offered, given, flags):
    flag = "--benchmark_min_warmup_time"
    install(tmp_path / "p", f"echo --benchmark_list_tests {flag * offered}")
    program = bench_program(f"{tmp_path}/p {given and flag + given}", 60)
    assert [word.removeprefix(flag) for word in program.command[1:]] == flags
