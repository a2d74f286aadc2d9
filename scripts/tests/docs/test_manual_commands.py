"""Checks and runs the commands that the manual shows, using fake binaries that report one GPU."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
import typer
from built import ROOT
from invented_histories import store
from scratch_repository import FAKE, Scratch
from staged_binaries import COMMAND, Stage

from streamgauge.cli import app

COMMAND_REFERENCE = [
    f"docs/reference/{name}.md" for name in ("reports", "comparing", "commits", "tracking")
]
OTHER_REFERENCE = ["docs/reference/clusters.md", "docs/reference/traces.md"]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
COMMANDS = typer.main.get_command(app).commands
RUNNABLE = re.compile(r"(?:\.venv/bin/)?streamgauge |scripts/bench |for \w+ in |mkdir ")
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(streamgauge NONE)
foreach(program bin/streamgauge-bench sort_bench)
  configure_file(bench.sh ${program} COPYONLY FILE_PERMISSIONS OWNER_READ OWNER_EXECUTE)
  cmake_path(GET program FILENAME target)
  add_custom_target(${target})
endforeach()
"""
PRESETS = {"version": 3, "configurePresets": [{"name": "release", "binaryDir": "build"}]}


def block_lines(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return "".join(blocks).replace("\\\n", "").splitlines()


def flags_of(command):
    return {flag for option in COMMANDS[command].params for flag in option.opts if flag[0] == "-"}


def write_script(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {line} "$@"\n')
    path.chmod(0o755)


def fake_benchmark(ns, **script):
    times = dict.fromkeys(["sync/round_trip", "BM_sort/1024"], ns) | {"query/a": 1}
    script |= {"times": times, "side": "", "log": os.devnull}
    return f"{FAKE} {shlex.quote(json.dumps(script))}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_flag_shown_exists(page):
    transcribed = [line for line in block_lines(page, "console") if line.startswith("$ ")]
    for line in block_lines(page, "sh") + transcribed:
        bare = re.sub(r"'[^']*'", "", line)
        for command, rest in re.findall(r"(?:^|[ /])streamgauge ([a-z]+)([^&|;#]*)", bare):
            used = set(re.findall(r" (--[a-z-]+)", rest))
            assert used <= flags_of(command), line


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_in_the_manual(command):
    manual = "".join((ROOT / page).read_text() for page in [*COMMAND_REFERENCE, *OTHER_REFERENCE])
    assert flags_of(command) <= set(re.findall(r"--[a-z-]+", manual))


@pytest.mark.slow
def test_bash_completes_commands_and_flags(tmp_path):
    write_script(tmp_path / "streamgauge", shlex.join(COMMAND))
    script = """
        eval "$(streamgauge --show-completion)"
        COMP_WORDS=(streamgauge b) COMP_CWORD=1; _streamgauge_completion streamgauge
        echo "${COMPREPLY[@]}"
        COMP_WORDS=(streamgauge run --pl) COMP_CWORD=2; _streamgauge_completion streamgauge
        echo "${COMPREPLY[@]}"
    """
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    completed = subprocess.check_output(["bash", "-ec", script], env=environment, text=True)
    assert completed == "backfill bisect\n--plugin\n"


@pytest.fixture
def checkout(tmp_path):
    """A checkout whose second commit is slower, with the files that the examples mention."""
    repo = Scratch(tmp_path / "checkout")
    (repo.root / "CMakeLists.txt").write_text(PROJECT)
    (repo.root / "CMakePresets.json").write_text(json.dumps(PRESETS))
    for ns, name in ((1, "v1.0"), (2, "my-branch")):
        write_script(repo.root / "bench.sh", fake_benchmark(ns, kind="cpu"))
        repo.git("add", ".")
        repo.git("commit", "--quiet", f"--message={name}")
        repo.git("tag", name)
    for build in ("old", "build"):
        write_script(repo.root / build / "bin/streamgauge-bench", fake_benchmark(1, kind="cpu"))
    write_script(repo.root / "my_benchmarks", fake_benchmark(1))
    write_script(repo.root / ".venv/bin/streamgauge", shlex.join(COMMAND))
    write_script(repo.root / "scripts/setup", "true")
    shutil.copy(ROOT / "scripts/bench", repo.root / "scripts")
    shutil.copytree(ROOT / "reports/nvidia-h200", repo.root / "reports/nvidia-h200")
    for number in range(6):
        for folder in ("before", "after", "results"):
            store(repo.root / folder, number, {"a": 100 + number}, host_name=f"node{number}")
    for name in ("a100.json", "h100.json"):
        store(repo.root, 0, {"a": 100}, device_name=name).rename(repo.root / name)
    head = {"commit": repo.git("rev-parse", "HEAD")}
    stage = Stage(tmp_path / "bin", gpus=1, cases=["query/a", "wait/hop"], context=head)
    settings = {"PATH": f"{repo.root}/.venv/bin:{os.environ['PATH']}", "HOME": tmp_path}
    return repo.root, os.environ | settings | {"STREAMGAUGE_BIN": stage.folder}


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/guide.md", *COMMAND_REFERENCE])
def test_the_commands_run(checkout, page):
    folder, environment = checkout
    lines = list(filter(RUNNABLE.match, block_lines(ROOT / page, "sh")))
    assert lines
    for line in lines:
        # The `exit` keeps bash as the parent process, where --install-completion looks for it.
        command = ["bash", "-c", f"{line}\nexit"]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
