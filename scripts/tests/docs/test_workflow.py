"""Runs the shell steps of the example workflow in the same way as a GitHub Actions runner."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from scratch_repository import GIT_SETTINGS, Scratch

from streamgauge.analysis.statistics.reduced import reduce_result
from streamgauge.analysis.track.history import arrange
from streamgauge.git.ancestry import first_parents
from streamgauge.results.folder import load_folder

WORKFLOW = (Path(__file__).parents[3] / "examples/benchmarks.yml").read_text()


@pytest.fixture
def step(tmp_path):
    def run(name, folder, **variables):
        block = re.search(rf"- name: {name}\n +run: \|\n((?: {{10}}.*\n)+)", WORKFLOW)[1]
        script = textwrap.dedent(block).replace("/tmp/", f"{tmp_path}/")
        defaults = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
        defaults |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        return subprocess.run(
            ["bash", "-eo", "pipefail", "-c", f"sleep() {{ :; }}\n{script}"],
            cwd=folder,
            env=os.environ | GIT_SETTINGS | defaults | variables,
        ).returncode

    return run


def test_a_slower_pull_request_fails_with_a_summary_and_main_gets_a_result(step, tmp_path):
    repo = Scratch(tmp_path / "repo")
    repo.commit(1, kind="cpu"), repo.commit(2, kind="cpu")
    settings = {"BUILD": "sh build.sh", "BENCH": "sh built", "DEVICE": "cuda:0"}
    assert step("Measure", repo.root, GITHUB_EVENT_NAME="pull_request", **settings) == 1
    assert "1 slower" in (tmp_path / "summary").read_text()
    assert step("Measure", repo.root, GITHUB_EVENT_NAME="push", **settings) == 0
    assert len(list(tmp_path.glob(f"results/{repo.commits[1][:12]}-*.json"))) == 1


def test_each_push_is_paired_with_the_stored_history(step, tmp_path):
    origin = Scratch(tmp_path / "origin")
    origin.commit(1)
    for run, (time, machine) in enumerate([(1, "1"), (1, "3"), (2, "0.5")]):
        origin.commit(time, kind="cpu")
        (temporary := tmp_path / f"job-{run}").mkdir()
        origin.git("clone", "--quiet", ".", clone := temporary / "clone")
        settings = {"BUILD": "sh build.sh", "BENCH": "sh built", "DEVICE": "x", "SCALE": machine}
        settings |= {"HISTORY": "history", "RUNNER_TEMP": str(temporary)}
        settings |= {"GITHUB_RUN_ID": str(run), "GITHUB_RUN_ATTEMPT": "1"}
        assert step("Measure", clone, GITHUB_EVENT_NAME="push", **settings) == 0
        assert step("Add to the history", clone, **settings) == 0
    assert [len(list(clone.glob(f"{each}/*.json"))) for each in (".", "references")] == [3, 3]
    runs = load_folder(clone, reduce_result).results
    (series,), _ = arrange(runs, first_parents(origin.root), None)
    times = [ns for point in series.points for ns in point.times.values()]
    assert times == pytest.approx([1000, 1000, 2000])


def test_a_conflicting_push_is_retried_and_keeps_both_results(step, tmp_path):
    origin = Scratch(tmp_path / "origin")
    origin.commit(1)
    (tmp_path / "results").mkdir()
    (tmp_path / "results/r.json").write_text("{}")

    def store(run, hook="true"):
        origin.git("clone", "--quiet", ".", tmp_path / run)
        (tmp_path / run / ".git/hooks").mkdir(exist_ok=True)
        (tmp_path / run / ".git/hooks/pre-push").write_text(f"#!/bin/sh\n{hook}")
        (tmp_path / run / ".git/hooks/pre-push").chmod(0o755)
        settings = {"HISTORY": "history", "GITHUB_RUN_ID": run, "GITHUB_RUN_ATTEMPT": "1"}
        return step("Add to the history", tmp_path / run, **settings)

    assert store("1") == 0
    origin.git("branch", "--move", "history", "other")
    assert store("2", hook=f"git -C {origin.root} branch history other || true") == 0
    assert origin.git("ls-tree", "--name-only", "history").split() == ["1-1-r.json", "2-1-r.json"]
    assert store("3", hook="false") == 1


@pytest.mark.parametrize("result", ["success", "failure", "cancelled", "skipped"])
def test_the_required_check_passes_only_after_a_successful_measurement(step, tmp_path, result):
    assert re.search(r"verdict:\n +if: always\(\) .*\n +needs: measure\n", WORKFLOW)
    assert step("Require a passed measurement", tmp_path, RESULT=result) == (result != "success")
