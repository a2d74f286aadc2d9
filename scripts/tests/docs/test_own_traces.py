"""Runs the commands of docs/own-traces.md, with invented traces in place of the recording."""

import re
import shlex
from pathlib import Path

from built import ROOT
from invented_traces import invoke, training
from scratch_repository import Scratch

PAGE = (ROOT / "docs/own-traces.md").read_text()


def test_only_the_comparison_with_an_extra_synchronize_fails(tmp_path, monkeypatch):
    repo = Scratch(tmp_path / "project")
    commit = repo.commit(1)
    monkeypatch.chdir(repo.root)
    for name, waits in [("trace.json", 15), ("base-trace.json", 15), ("new-trace.json", 16)]:
        training([waits] * 5).pytorch(Path(name))
    invoke("trace", "trace.json", "--save=accepted-counts.json")

    page = PAGE.replace("$(git rev-parse HEAD)", commit)
    lines = re.findall(r"^(?:\$ )?streamgauge (.*)", page, re.MULTILINE)
    failed = [(line, done) for line in lines if (done := invoke(*shlex.split(line))).exit_code]
    ((line, done),) = failed
    assert (line, done.exit_code) == ("compare base.json new.json --fail-on-regression", 1)
    assert done.stderr in PAGE
    assert Path("history", f"{commit}.json").is_file()
