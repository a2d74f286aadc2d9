"""`run`, `report`, `check` and `devices` with the real binaries."""

import ast
import html
import json
import re
import subprocess
from importlib import import_module
from pathlib import Path

import pytest
from built import BUILD, needs_cuda_build, run
from staged_binaries import COMMAND

from streamgauge.measure import binaries, python_layers
from streamgauge.measure.duel import DuelOptions, duel
from streamgauge.measure.run import Run
from streamgauge.measure.run_schedule import QUICK
from streamgauge.render.report import families
from streamgauge.render.report.device import measured_devices
from streamgauge.render.report.families import FAMILIES
from streamgauge.render.report.plots import layout
from streamgauge.results.google_benchmark import to_result
from streamgauge.results.read import load


def streamgauge(*arguments):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def whole_catalogue():
    """A device on which every case that the programs declare has a time and all of its counters."""
    first_line = run("streamgauge-bench", "--serve", "--device=host").stdout.splitlines()[0]
    entries = json.loads(first_line)["cases"]
    entries += [{"name": name, "template": name, "counters": []} for name in python_layers.CASES]
    rows = [
        {"name": entry["name"], "real_time": 1, "time_unit": "ns"}
        | {counter["name"]: 1 for counter in entry["counters"]}
        for entry in entries
    ]
    return measured_devices([to_result({"cases": entries, "benchmarks": rows}, "a.json")])[0]


def test_a_run_plots_every_family_with_its_own_title(tmp_path):
    done = streamgauge("run", "--device=host", "--quick", "--processes=2", "--output", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert Path(done.stdout.splitlines()[-1]) == tmp_path / "index.html"
    (stored,) = tmp_path.glob("*.json")
    (device,) = measured_devices([load(stored)])
    assert {time.count for time in device.times.values()} == {2}
    assert device.result.context.cpu_model
    page = html.unescape((tmp_path / "index.html").read_text())
    panels = layout.panels([device], FAMILIES)
    assert {panel.name for panel in panels} == {svg.stem for svg in tmp_path.glob("*.svg")}
    assert {panel.name for panel in panels} <= {p.name for f in FAMILIES for p in f.plots}
    assert {panel.family for panel in panels} == {name.partition("/")[0] for name in device.times}
    for name in ("query", "timing", "wait", "launch", "create", "wake", "dependency", "memory"):
        finding = next(panel.plot.title for panel in panels if panel.name == name)(device)
        assert finding
        assert f'alt="{finding}"' in page


@needs_cuda_build
@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_every_case_that_a_family_names_is_in_the_catalogue(family, whole_catalogue):
    source = Path(import_module(f"{families.__name__}.{family.name}").__file__).read_text()
    nodes = list(ast.walk(ast.parse(source)))
    fragments = [part for n in nodes if isinstance(n, ast.JoinedStr) for part in n.values]
    texts = [str(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in fragments]
    templates = [text for text in texts if re.fullmatch(r"\w+/\S+", text)]
    templates += [each for plot in family.plots for each in getattr(plot, "templates", ())]
    known = whole_catalogue.times
    assert templates
    assert [t for t in templates if t not in known and not whole_catalogue.select(t)] == []
    for plot in family.plots:
        assert list(plot.claims(whole_catalogue)), plot.name
        if finding := getattr(plot, "title", None):
            assert finding(whole_catalogue), plot.name
        if methods := getattr(plot, "methods", None):
            assert plot.curves(whole_catalogue).keys() == methods.keys()


@pytest.mark.slow
def test_the_python_cases_are_measured_on_every_device(tmp_path):
    flags = ["--quick", "--no-check", "--processes=1", "--filter=^layer/query/(generic|python)"]
    done = streamgauge("run", "--device=all", "--python", *flags, "--output", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    results = {result.context["device"]: result for result in map(load, tmp_path.glob("*.json"))}
    assert results.keys() >= {"host:0", "host:1", "immediate:0", "example:0"}
    for result in results.values():
        assert [len(case.samples) for case in result.cases.values()] == [1, 1]


@pytest.mark.slow
@needs_cuda_build
def test_cases_with_an_environment_are_measured(tmp_path):
    program, case = [str(BUILD / "testing/stand-in-bench")], "overlap/connections/8"
    device_run = Run("cuda", QUICK, programs=[program], processes=1, pattern=f"{case}|atomic_load")
    list(device_run.measure(tmp_path))
    result = load(device_run.file.path)
    assert result.cases[case].samples
    assert result.cases[case].environment == {"CUDA_DEVICE_MAX_CONNECTIONS": "8"}
    assert result.context["CUDA_DEVICE_MAX_CONNECTIONS"] == "unset"
    measured = duel(
        program, program, DuelOptions(mode="cases", pattern=case, pairs=9, min_time=0.001)
    )
    assert len(measured.new.cases[case].samples) == 9


def test_profile_names_its_cases_and_prints_no_times():
    done = streamgauge("run", "--profile", "--device=host", "--filter=round_trip")
    assert (done.returncode, "sync/round_trip" in done.stdout + done.stderr) == (0, True)
    assert " ns" not in done.stdout


def test_report_accepts_files_written_directly_by_the_binary(tmp_path):
    for device in ("host", "immediate"):
        flags = [f"--device={device}", "--filter=query/stream", "--benchmark_min_time=0.001"]
        flags.append(f"--benchmark_out={tmp_path / device}.json")
        subprocess.run([binaries.find(binaries.BENCH), *flags], check=True, capture_output=True)
    assert streamgauge("report", tmp_path, "--output", tmp_path / "out").returncode == 0
    markdown = (tmp_path / "out/report.md").read_text()
    assert "host:0, immediate:0: CPU threads, not a GPU." in markdown
    assert markdown.count("not a GPU") == 1
    assert any("query/stream/busy" in row and "| skipped |" in row for row in markdown.split("\n"))


def test_a_missing_gpu_is_an_error_without_a_fallback(tmp_path):
    done = streamgauge("run", "--device=cuda:99", "--output", tmp_path / "out")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "cuda" in done.stderr.lower()
    assert not (tmp_path / "out").exists()


def test_devices_lists_the_cpu_back_ends():
    rows = streamgauge("devices").stdout.splitlines()
    assert {"host:0", "host:1", "immediate:0"} <= {r.split()[0] for r in rows if "not a GPU" in r}


def test_check_runs_only_the_rules_that_match_the_filter():
    done = streamgauge("check", "--device=host", "--format=json", "--filter=query")
    assert done.returncode == 0, done.stderr
    rules = [check["id"] for check in json.loads(done.stdout)["checks"]]
    assert rules
    assert all("query" in rule for rule in rules)
