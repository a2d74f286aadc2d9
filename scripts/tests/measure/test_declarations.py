"""How `core`, `template` and `axes` get from a binary to the schedule and the result file."""

import json

import pytest
from staged_binaries import Stage

from streamgauge.measure.duel import DuelOptions, duel
from streamgauge.measure.run import Run
from streamgauge.measure.run_schedule import RunSchedule
from streamgauge.results.model import Axis
from streamgauge.results.read import load

CASES = ["query/idle", "poll/scan/8"]
# These differ from what the names imply for a binary that declares nothing.
DECLARED = {
    "query/idle": {"core": False, "template": "query/idle", "axes": []},
    "poll/scan/8": {
        "core": True,
        "template": "poll/scan/{flags}",
        "axes": [{"name": "flags", "value": 8, "unit": "", "label": "8"}],
    },
}


def measure(tmp_path, declared):
    stage = Stage(tmp_path / "bin", cases=CASES, declared=declared)
    schedule = RunSchedule(rounds=3, seconds=0.001, min_samples=1, budget=0.0)
    run = Run("host", schedule, programs=[[stage.bench]])
    list(run.measure(tmp_path))
    return run.file.path


def test_the_result_file_stores_the_declarations(tmp_path):
    entries = json.loads(measure(tmp_path, DECLARED).read_text())["cases"]
    keys = ("core", "template", "axes")
    assert {entry["name"]: {key: entry[key] for key in keys} for entry in entries} == DECLARED


@pytest.mark.parametrize(("declared", "samples"), [(DECLARED, [1, 3]), ({}, [3, 1])])
def test_the_name_decides_what_is_core_only_without_a_declaration(tmp_path, declared, samples):
    cases = load(measure(tmp_path, declared)).cases
    assert [len(cases[name].samples) for name in CASES] == samples


def test_a_binary_without_declarations_can_be_in_a_duel_with_a_newer_one(tmp_path):
    old = Stage(tmp_path / "old", cases=CASES)
    new = Stage(tmp_path / "new", cases=CASES, declared=DECLARED)
    measured = duel([old.bench], [new.bench], DuelOptions(mode="processes", pairs=9))
    for side, axis in ((measured.base, "events"), (measured.new, "flags")):
        assert [len(side.cases[name].samples) for name in CASES] == [9, 9]
        assert side.cases["poll/scan/8"].axes == (Axis(axis, 8, "", "8"),)
