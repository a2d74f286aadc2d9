"""The page that scripts/gpu-check writes about its results."""

import json
import re
import runpy

import pytest
from built import ROOT, needs_cuda_build, run

SUMMARY = runpy.run_path(str(ROOT / "scripts/gpu/summary.py"))


def sections(folder, parts="run: passed", checks=(), rows=(), cases=()):
    """The text under each question."""
    (folder / "parts.txt").write_text(parts)
    document = {"context": {"repetition": "process"}, "cases": list(cases), "checks": list(checks)}
    (folder / "cuda-0.json").write_text(json.dumps(document | {"benchmarks": list(rows)}))
    text = "\n".join(SUMMARY["page"](SUMMARY["Results"](folder)))
    return dict(part.strip().split("\n\n", 1) for part in text.split("\n## ")[1:])


def rule(name, status, detail=""):
    return {"id": name, "status": status, "detail": detail}


def test_without_data_every_question_is_open(tmp_path):
    answers = sections(tmp_path, parts="run: FAILED: it crashed\nduels: not run: no time was left")
    assert {text.splitlines()[0] for text in answers.values()} == {"**Open.**"}
    assert "not run: no time was left" in answers["Are duels sound on a GPU?"]


def test_the_questions_are_those_of_the_reference_runs():
    listed = (ROOT / "reports/README.md").read_text().split("\n## Open questions")[1]
    assert re.findall(r"^\| (.*\?) \|", listed, re.M) == list(SUMMARY["QUESTIONS"])


@needs_cuda_build
def test_every_rule_and_case_that_it_asks_about_exists(tmp_path):
    def names(program):
        return re.findall(r"^\| `(.*?)`", run(program, "--list").stdout, re.M)

    checks = [rule(name, "pass") for name in names("streamgauge-check")]
    cases = [{"name": name, "skip": "it exists"} for name in names("streamgauge-bench")]
    text = "\n".join(sections(tmp_path, checks=checks, cases=cases).values())
    assert re.findall(r"`\S+` was not (?:run|measured)$", text, re.M) == []


def test_a_rule_that_was_skipped_leaves_its_question_open(tmp_path):
    checks = [rule("ipc.wait", "pass"), rule("ipc.open", "skip", "no\nIPC"), rule("cap.a", "fail")]
    answers = sections(tmp_path, checks=checks)
    assert answers["Do interprocess events behave as documented?"] == (
        "**Partly open.**\n\n- `ipc.wait` (pass)\n- `ipc.open` (skip): no IPC"
    )
    assert answers["Does graph capture behave as the stand-in models it?"].startswith("**Answered")


@pytest.mark.parametrize(
    ("added", "verdict"),
    [
        ([3, 4, 9], "met"),
        ([11, 12, 13], "**missed**"),
        ([3, 4, 30], "too noisy to decide"),
        ([3], "too noisy to decide"),
    ],
)
def test_a_target_is_met_only_if_every_process_meets_it(tmp_path, added, verdict):
    name, counter = "layer/query/runtime", "concrete_adds_ns"
    rows = [{"name": name, "real_time": 500, counter: ns} for ns in added]
    cases = [{"name": name, "counters": [{"name": counter, "unit": "ns"}]}]
    answers = sections(tmp_path, rows=rows, cases=cases)
    line = answers["Do our C++ types add next to nothing to a raw call?"].splitlines()[2]
    assert line.endswith(f"for a limit of 10.0 ns; {verdict}")
