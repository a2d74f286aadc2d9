"""Plugins, all devices, cases with an environment, --python and --profile, on fake binaries."""

import json
import subprocess

import pytest
from invented_histories import invoke
from staged_binaries import COMMAND, Stage

from streamgauge.analysis.duel.decision import decide
from streamgauge.measure import suite
from streamgauge.measure.duel import DuelOptions, duel
from streamgauge.measure.run import Run
from streamgauge.measure.run_schedule import QUICK
from streamgauge.render.report.plots import layout
from streamgauge.results.read import load

ENVIRONMENTS = {"a/one": {"QUEUES": "1"}, "a/two": {"QUEUES": "8"}}


def run(*flags):
    return invoke("run", "--processes=2", "--output=out", *flags)


def queues(result):
    return {n: {s.counters["queues"] for s in case.samples} for n, case in result.cases.items()}


@pytest.fixture(autouse=True)
def _without_figures(monkeypatch):
    """They take most of the time, and have their own tests."""
    monkeypatch.setattr(layout, "panels", lambda *_: [])


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "my plugin.so").touch()
    return tmp_path / "my plugin.so"


def test_a_plugin_device_is_listed_measured_and_checked_by_default(stage, plugin, tmp_path):
    stage()
    assert "mine:0 (default)" in invoke("devices", "--plugin", plugin.name).stdout
    done = run("--plugin", plugin.name)
    assert (done.exit_code, "No GPU is usable" in done.output) == (0, False)
    assert load(tmp_path / "out/mine-0.json").checks
    checked = subprocess.check_output([*COMMAND, "check", "--plugin", plugin.name])
    assert json.loads(checked)["arguments"][:2] == [f"--plugin={plugin}", "--device=mine:0"]


def test_a_duel_loads_a_plugin_on_both_sides(stage, plugin):
    command = f"{stage(cases=['a/one']).bench} --device=mine"
    assert invoke("duel", command, command, "--pairs=10").exit_code == 2
    assert invoke("duel", command, command, "--pairs=10", "--plugin", plugin.name).exit_code == 0


@pytest.mark.parametrize("command", ["backfill HEAD", "bisect A B", "duel --commits A B"])
def test_a_missing_plugin_is_rejected_before_any_build(command):
    done = invoke(*command.split(), "--plugin=absent.so")
    assert (done.exit_code, "no plugin at absent.so" in done.stderr) == (2, True)


def test_an_unusable_device_does_not_stop_the_others(stage, tmp_path):
    stage(gpus=2, broken=["cuda:0"])
    done = run("--device=all")
    assert done.exit_code == 2
    results = {path.stem: load(path) for path in tmp_path.glob("out/*.json")}
    assert {name: len(result.cases) for name, result in results.items()} == {
        "cuda-0": 0,
        "cuda-1": 3,
        "host-0": 3,
    }
    for text in (done.stdout, (tmp_path / "out/index.html").read_text()):
        assert "cuda:0: The run is incomplete: the card is busy" in text


def test_a_device_named_in_addition_to_all_must_work(stage):
    stage(gpus=1, broken=["cuda:0"])
    done = run("--device=all", "--device=cuda:0")
    assert (done.exit_code, done.output) == (2, "streamgauge: the card is busy\n")


@pytest.mark.slow
def test_devices_that_do_not_fit_in_one_report_go_into_a_second(stage, tmp_path):
    stage(gpus=8, cases=["a/one"])
    done = run("--device=all", "--no-check", "--processes=1")
    assert done.stdout.splitlines()[-2:] == ["out/report-2/index.html", "out/index.html"]
    assert len(list(tmp_path.glob("out/*.json"))) == 9
    assert "cuda:7" in (tmp_path / "out/report.md").read_text()
    assert "host:0" in (tmp_path / "out/report-2/report.md").read_text()


@pytest.mark.parametrize(("pattern", "recorded"), [("", "unset"), ("one|two", None)])
def test_an_environment_applies_only_to_the_case_that_declares_it(
    stage, tmp_path, pattern, recorded
):
    stage(environments=ENVIRONMENTS)
    device_run = Run("host", QUICK, processes=2, pattern=pattern)
    list(device_run.measure(tmp_path))
    result = load(device_run.file.path)
    assert queues(result) == {"a/one": {1}, "a/two": {8}} | ({} if pattern else {"a/three": {0}})
    assert result.cases["a/two"].environment == {"QUEUES": "8"}
    assert result.context.get("QUEUES") == recorded
    processes = json.loads(device_run.file.path.read_text())["processes"]
    assert [p["environment"] for p in processes if "environment" in p] == [
        *ENVIRONMENTS.values()
    ] * 2


def test_the_skip_reason_comes_from_a_process_with_the_environment_of_the_case(stage):
    stage(environments=ENVIRONMENTS, skip={"a/one": "no gates"})
    assert Run("host").cases["a/one"].skip == "no gates"


@pytest.mark.parametrize("mode", ["slices", pytest.param("processes", marks=pytest.mark.slow)])
def test_a_duel_sets_the_environment_of_a_case_on_both_sides(stage, mode):
    bench = stage(environments=ENVIRONMENTS).bench
    measured = duel([bench], ["env", "FAKE_NS=200", bench], DuelOptions(mode=mode, pairs=10))
    for side in (measured.base, measured.new):
        assert queues(side) == {"a/one": {1}, "a/two": {8}, "a/three": {0}}
        assert side.context["QUEUES"] == "unset"
    assert [row.verdict for row in decide(measured).rows] == ["slower"] * 3


@pytest.fixture
def python(tmp_path, monkeypatch):
    def install(**script):
        program = Stage(tmp_path / "python", cases=["layer/query/python"], **script)
        monkeypatch.setattr(suite, "PYTHON_CASES", [program.bench])

    return install


def test_python_cases_are_stored_in_the_same_result_file(stage, python, tmp_path):
    stage()
    python(context={"torch_version": "2.9"})
    assert run("--python", "--filter=one|layer").exit_code == 0
    result = load(tmp_path / "out/host-0.json")
    assert {n: len(c.samples) for n, c in result.cases.items()} == {
        "a/one": 2,
        "layer/query/python": 2,
    }
    assert result.context["torch_version"] == "2.9"


def test_a_python_process_that_does_not_start_fails_only_its_own_cases(stage, python, tmp_path):
    stage()
    python(faults={"start": ["crash", 2]})
    done = run("--python")
    assert done.exit_code == 2
    assert "layer/query/python failed: its process did not start" in done.stdout
    assert len(load(tmp_path / "out/host-0.json").cases["a/one"].samples) == 2


def test_profile_replaces_the_process_with_the_benchmark(stage, tmp_path):
    staged = stage()
    flags = ["--profile", "--device=host:1", "--filter=a b"]
    with subprocess.Popen([*COMMAND, "run", *flags], stdout=subprocess.PIPE) as process:
        assert json.load(process.stdout) == {"arguments": flags, "pid": process.pid}
    assert (process.returncode, staged.log) == (0, [])
    assert [path.name for path in tmp_path.iterdir()] == ["bin"]
