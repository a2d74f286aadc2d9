"""Runs every command with the real binaries in an unusual environment.

There is one core, no terminal, and a locale with a decimal comma. The name of the working folder
contains spaces, accents and a byte that is not valid UTF-8.
"""

import csv
import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from built import BUILD
from scratch_repository import Scratch
from staged_binaries import COMMAND

from streamgauge.results.read import load

pytestmark = pytest.mark.slow

CASE = "query/stream/idle"
NUMBERS = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward") / os.fsdecode("Zoë's résultats ".encode() + b"\xe9")
    for name in ("bin", "lib"):
        shutil.copytree(BUILD / name, folder / name, ignore=shutil.ignore_patterns("*-tests"))
    (folder / "comma.def").write_text(NUMBERS)
    # The definition is incomplete, so localedef warns and exits with a non-zero status.
    subprocess.run(["localedef", "-c", "-i", "comma.def", "./comma"], cwd=folder)
    return folder


@pytest.fixture(scope="module")
def execute(home):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("LC_")}
    settings = {"LOCPATH": home, "LC_NUMERIC": "comma", "STREAMGAUGE_BIN": home / "bin"}
    settings["STREAMGAUGE_CACHE"] = home / "cache"
    core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]

    def succeed(*command):
        done = subprocess.run(
            [*core, *command],
            cwd=home,
            env=kept | settings | {"TMPDIR": home},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="surrogateescape",
            start_new_session=True,
        )
        assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
        return done

    assert succeed("locale", "decimal_point").stdout == ",\n"
    return succeed


def test_run_and_the_commands_that_read_its_results(home, execute):
    flags = ["--device=host", "--quick", "--no-check", "--filter=^query/stream|^sync/round|^floor"]
    done = execute(*COMMAND, "run", *flags, "--output", home / "run")
    assert "warning: on one core" in done.stderr
    assert Path(done.stdout.splitlines()[-1]).is_file()
    result = load(home / "run/host-0.json")
    assert result.cases["floor/ping_pong"].skip == "it needs 2 cores, and this process has 1"
    assert any(sample.real_ns % 1 for sample in result.cases[CASE].samples)
    assert (
        Path(execute(*COMMAND, "report", home / "run", "--output=é").stdout.strip()).parts[0] == "é"
    )
    compared = execute(
        *COMMAND, "compare", *[home / "run"] * 2, "--format=csv", "--output=c"
    ).stdout
    assert {row["name"]: row["ratio"] for row in csv.DictReader(compared.splitlines())}[
        CASE
    ] == "1.0"
    for command in ("track", "fleet"):
        execute(*COMMAND, command, home / "run", "--output", home / command)
        assert (home / command / "index.html").is_file()


def test_devices_and_check_with_a_plugin(home, execute):
    shutil.move(home / "lib/streamgauge/example.so", home / "mon greffon é.so")
    flags = ["--plugin", "mon greffon é.so"]
    assert "example:0 (default)" in execute(*COMMAND, "devices", *flags).stdout
    checked = execute(*COMMAND, "check", *flags, "--filter=^order", "--format=json").stdout
    assert "pass" in {check["status"] for check in json.loads(checked)["checks"]}


@pytest.mark.parametrize("mode", ["slices", "cases"])
def test_duel(home, execute, mode):
    side = shlex.join([str(home / "bin/streamgauge-bench"), "--device=host"])
    flags = [f"--mode={mode}", f"--filter={CASE}", "--pairs=8", "--min-time=0.0005"]
    done = execute(*COMMAND, "duel", side, side, *flags, "--format=json", "--output=duel")
    assert 0.1 < json.loads(done.stdout)["rows"][0]["ratio"] < 10


def test_bisect_backfill_and_track(home, execute):
    repo = Scratch(home / "dépôt")
    good, bad = repo.commit(1.5, kind="cpu"), repo.commit(2.5, kind="cpu")
    assert bad in execute(*COMMAND, "bisect", good, bad, *repo.flags, "--pairs=8").stdout
    execute(*COMMAND, "backfill", "main", *repo.flags, "--quick")
    tracked = execute(
        *COMMAND, "track", "streamgauge-history", "--repo", repo.root, "--format=json"
    )
    assert json.loads(tracked.stdout)["warnings"] == []
