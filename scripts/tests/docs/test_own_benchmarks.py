"""Follows docs/own-benchmarks.md from an empty folder, with the real programs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from built import BUILD, ROOT

from streamgauge.results.read import load

PAGE = (ROOT / "docs/own-benchmarks.md").read_text()
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.M | re.S)
EXAMPLE = ROOT / "examples/own-benchmarks"
CASES = {f"saxpy/{cache}/n:{1 << n}" for cache in ("warm", "cold") for n in (14, 17, 20)}


def commands():
    """Yields the shell blocks, and the lines of transcripts that follow a prompt."""
    for language, text in BLOCKS:
        if language == "sh":
            yield text
        elif language == "console":
            yield from re.findall(r"^\$ ((?:.*\\\n)*.*)", text, re.M)


def test_the_code_on_the_page_is_that_of_the_example():
    files = [path.read_text() for path in EXAMPLE.iterdir() if path.is_file()]
    excerpts = [text for language, text in BLOCKS if language in ("cpp", "cmake")]
    assert excerpts
    for excerpt in excerpts:
        assert any(excerpt in file for file in files), excerpt


@pytest.mark.install
def test_the_commands_lead_to_a_report_a_comparison_and_a_history(tmp_path):
    checkout, home = tmp_path / "streamgauge", tmp_path / "home"
    checkout.mkdir()
    home.mkdir()
    (checkout / "build").symlink_to(BUILD)
    (checkout / "examples").symlink_to(ROOT / "examples")
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    environment = os.environ | {
        "HOME": str(home),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "STREAMGAUGE_SOURCE": str(checkout),
    }
    script = "\n".join(commands())
    done = subprocess.run(
        ["bash", "-exc", script], cwd=home, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr

    project = home / "my-kernel"
    new, base = subprocess.check_output(["git", "rev-list", "HEAD"], cwd=project, text=True).split()
    (file,) = (project / "report").glob("*.json")
    result = load(file)
    assert result.context.commit == base
    assert set(result.cases) == CASES
    for case in result.cases.values():
        assert not case.errors
        assert all(sample.counters["bytes_per_second"] > 0 for sample in case.samples)
    assert [(rule.id, rule.status) for rule in result.checks] == [("saxpy.complete", "pass")]
    assert (project / "report/saxpy-bytes.svg").is_file()

    assert "saxpy/warm/n:1048576" in (project / "comparison/report.md").read_text()

    history = [load(path) for path in (project / "history").glob("*.json")]
    assert {each.context.commit for each in history} == {base, new}
    assert all(set(each.cases) == CASES for each in history)
    assert "2 commits" in (project / "dashboard/report.md").read_text()
    for folder in "report", "comparison", "dashboard":
        assert "saxpy" in (project / folder / "index.html").read_text()
