"""`run` and `report` as a health check: --baseline, --fail-on-regression, JSON and the terminal."""

import json
import re

import pytest
from built import ROOT
from invented_catalogue import catalogue
from invented_results import scaled
from result_documents import processes, text
from typer.testing import CliRunner

from streamgauge.cli import app
from streamgauge.render.formats import Format
from streamgauge.render.report.device import measured_devices
from streamgauge.render.report.output import summary
from streamgauge.render.terminal import Terminal

H200 = ROOT / "reports/nvidia-h200/cuda-0.json"
ROWS = processes("a/one", 100)
WHOLE = text(ROWS)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--output=out"], catch_exceptions=False)


def stored(path, **times):
    rows = [row for name, ns in times.items() for row in processes(f"a/{name}", ns)]
    path.parent.mkdir(exist_ok=True)
    path.write_text(text(rows, repetition="process", device="host:0"))
    return path


def test_a_slow_copy_of_the_reference_run_fails_only_the_gate(tmp_path):
    document = json.loads(H200.read_text())
    rows = [row for row in document["benchmarks"] if row["name"].startswith("query/")]
    document["benchmarks"] = [row | {"real_time": 10 * row["real_time"]} for row in rows]
    (tmp_path / "slow.json").write_text(json.dumps(document))

    done = invoke("report", "slow.json")
    assert (done.exit_code, done.stdout) == (0, "out/index.html\n")
    headline = "Problem on NVIDIA H200: 5 of 5 cases take 10.0\N{MULTIPLICATION SIGN} as long"
    for shown in (
        done.stderr,
        *((tmp_path / "out" / n).read_text() for n in ("index.html", "report.md")),
    ):
        assert headline in shown
        assert "It has 1 process on one virtual machine, so only a time above 3" in shown

    done = invoke("report", "slow.json", "--fail-on-regression", "--format=json")
    data = json.loads(done.stdout)
    assert (done.exit_code, data["outcome"], data["reports"]) == (1, "problem", ["out/index.html"])
    assert {finding["kind"] for finding in data["findings"]} == {"slower_than_baseline"}
    assert [finding["ratio"] for finding in data["findings"]] == pytest.approx([10] * 5)
    assert all(finding["name"] in finding["text"] for finding in data["findings"])


@pytest.mark.parametrize(
    ("times", "status", "message"),
    [
        ({"one": 101, "two": 205}, 0, "No problem found on host:0: 2 cases are below 1.2"),
        ({"one": 101, "two": 300}, 1, "a/two takes 300 ns, which is 1.50"),
        ({"other": 100}, 1, "failed: host:0: the baseline has none of its cases"),
    ],
)
def test_the_gate_holds_a_run_against_a_baseline_folder(tmp_path, times, status, message):
    stored(tmp_path / "good/host-0.json", one=100, two=200)
    run = stored(tmp_path / "now.json", **times)
    done = invoke("report", run, "--baseline=good", "--fail-on-regression")
    assert done.exit_code == status
    assert message in done.stderr
    assert (tmp_path / "out/index.html").is_file()


def test_only_the_strict_gate_fails_on_a_doubt(tmp_path):
    stored(tmp_path / "good.json", one=100)
    flags = "report", stored(tmp_path / "now.json", one=1), "--baseline=good.json"
    assert invoke(*flags, "--fail-on-regression").exit_code == 0
    done = invoke(*flags, "--fail-on-inconclusive")
    assert done.exit_code == 1
    assert "Check that it still does its work." in done.stderr
    stored(tmp_path / "now.json", one=101)
    assert invoke(*flags, "--fail-on-inconclusive").exit_code == 0


def test_run_applies_the_gate_and_prints_only_json(stage, tmp_path):
    stage()
    stored(tmp_path / "good.json", one=1e-3)
    flags = "run", "--quick", "--processes=3", "--baseline=good.json", "--format=json"
    assert invoke(*flags).exit_code == 0
    done = invoke(*flags, "--fail-on-regression")
    findings = json.loads(done.stdout)["findings"]
    assert done.exit_code == 1
    assert [(f["kind"], f["name"]) for f in findings] == [("slower_than_baseline", "a/one")]


@pytest.mark.parametrize(
    "content",
    [
        None,
        "",
        "{}",
        '{"benchmarks": []}',
        WHOLE[:-40],
        text(ROWS, incomplete="it was interrupted"),
    ],
)
def test_an_unusable_baseline_is_rejected_before_anything_is_measured(stage, tmp_path, content):
    staged = stage()
    if content is not None:
        (tmp_path / "good.json").write_text(content)
    done = invoke("run", "--baseline=good.json")
    assert (done.exit_code, done.output.count("\n")) == (2, 1)
    assert "good.json" in done.output
    assert not [what for _, what in staged.log if what != "start"]


def test_several_slow_devices_get_two_lines_each_and_one_common_cause():
    runs = [scaled(catalogue(f"cuda:{n}", device_name="NVIDIA H200"), 10 + n) for n in range(4)]
    problems = summary(measured_devices(runs)).notes[0].lines
    assert len(problems) <= 1 + 2 * len(runs)
    assert sum("common cause" in line for line in problems) == 1


@pytest.mark.parametrize("factor", [1, 10])
def test_the_summary_of_a_whole_suite_fits_a_terminal(monkeypatch, factor):
    shown = measured_devices([scaled(catalogue(device_name="NVIDIA H200"), factor)])
    wide, verbose = (Format.text.render(summary(shown, verbose=each)) for each in (False, True))
    monkeypatch.setattr(Terminal, "width", property(lambda _: 80, lambda *_: None))
    narrow, narrow_verbose = (Format.text.render(summary(shown, verbose=v)) for v in (False, True))

    assert len(narrow.splitlines()) <= 45
    assert max(map(len, (narrow + narrow_verbose).splitlines())) <= 80
    assert all(name in verbose for name in shown[0].times)
    for whole, wrapped in (wide, narrow), (verbose, narrow_verbose):
        assert set(re.findall(r"[\w/]+", whole)) <= set(re.findall(r"[\w/]+", wrapped))
