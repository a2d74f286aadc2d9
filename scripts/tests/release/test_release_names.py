"""Every flag, name and output key of release 0.1 (commit d889968) still exists.

names.ini lists them. A later release may add more, but must not remove or rename any.
"""

import configparser
import csv
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from built import BUILD, ROOT, needs_cuda_build, run
from invented_histories import check, invoke, store
from result_documents import row
from scratch_repository import FAKE, Scratch

RELEASE = configparser.ConfigParser(delimiters=[":"])
RELEASE.read(Path(__file__).with_name("names.ini"))


def assert_kept(section, entry, found):
    missing = set(RELEASE[section][entry].split()) - set(found)
    assert not missing, f"release 0.1 has these {section} in '{entry}': {sorted(missing)}"


def key_paths(value, prefix=""):
    """Yields `a`, `a.b` and `a.c` for {"a": [{"b": 1}, {"c": 2}]}."""
    if isinstance(value, list):
        for item in value:
            yield from key_paths(item, prefix)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            yield from key_paths(item, f"{prefix}{key}.")


def assert_json_keys(entry, text):
    assert_kept("JSON keys", entry, key_paths(json.loads(text)))


def assert_csv_columns(entry, text):
    assert_kept("CSV columns", entry, next(csv.reader(text.splitlines())))


def assert_both_formats(command, *arguments):
    """Runs a command on input that has a regression, for which the exit status is 1."""
    for form, assert_keys in ("json", assert_json_keys), ("csv", assert_csv_columns):
        done = invoke(command, *arguments, f"--format={form}", "--fail-on-regression")
        assert done.exit_code == 1, done.output
        assert_keys(command, done.stdout)


def flags_in(usage):
    """Yields each flag that a help text lists, and FLAG=CHOICE for each of its choices."""
    for flags, value in re.findall(r"^ {2,10}((?:-[-\w]+[, /]*)+)(\S*)", usage, re.M):
        choices = re.findall(r"\w+", value) if re.search("[|,]", value) else []
        for flag in re.findall(r"[-\w]+", flags):
            yield from (flag, *(f"{flag}={choice}" for choice in choices))


@pytest.mark.parametrize("command", RELEASE["flags"])
def test_flags(command):
    program, *subcommand = command.split()
    done = invoke(*subcommand, "--help") if program == "streamgauge" else run(program, "--help")
    assert_kept("flags", command, flags_in(done.stdout))


def test_flags_and_parts_of_gpu_check():
    # The script rejects an unknown flag before it reaches --help.
    command = [ROOT / "scripts" / "gpu-check", "--parts", "tests", "--minutes", "1", "--help"]
    usage = subprocess.check_output(command, text=True)
    assert_kept("names", "gpu-check parts", re.findall(r"^  (\w+)  ", usage, re.M))


@needs_cuda_build
def test_names_of_cases_and_counters():
    cases = json.loads(run("streamgauge-bench", "--serve", "--device=host").stdout)["cases"]
    assert_kept("names", "cases", (case["name"] for case in cases))
    assert_kept("names", "counters", (c["name"] for case in cases for c in case["counters"]))


@needs_cuda_build
def test_rule_ids():
    listing = run("streamgauge-check", "--list").stdout
    assert_kept("names", "rules", re.findall(r"^\| `(.*?)`", listing, re.M))


def test_output_of_streamgauge_bench():
    flags = ["--device=host", "--filter=^create/event/pooled", "--benchmark_filter=manual_time"]
    flags += ["--benchmark_min_time=0.001", "--benchmark_repetitions=2"]
    done = run("streamgauge-bench", *flags, "--benchmark_format=json")
    assert_json_keys("streamgauge-bench", done.stdout)
    done = run("streamgauge-bench", *flags, "--benchmark_format=csv")
    assert_csv_columns("streamgauge-bench", done.stdout)

    done = run("streamgauge-bench", "--list-devices", CUDA_VISIBLE_DEVICES="")
    assert_json_keys("streamgauge-bench --list-devices", done.stdout)

    done = run("streamgauge-bench", "--device=host", "--serve", stdin="create/event/pooled 0.001\n")
    greeting, reply = done.stdout.splitlines()
    assert_json_keys("streamgauge-bench --serve", greeting)
    assert_json_keys("streamgauge-bench", reply)


def test_output_of_streamgauge_check():
    done = run("streamgauge-check", "--device=host", "--filter=^order.fifo", "--format=json")
    assert_json_keys("streamgauge-check", done.stdout)


def test_output_of_run(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMGAUGE_BIN", str(BUILD / "bin"))
    cases = "^create/event/pooled|^layer/.*/(python|torch_)"
    flags = ["--device=immediate", "--quick", "--processes=1", "--python", f"--filter={cases}"]
    invoke("run", *flags, f"--output={tmp_path}")
    text = (tmp_path / "immediate-0.json").read_text()
    assert_json_keys("run", text)
    assert_kept("names", "python cases", (case["name"] for case in json.loads(text)["cases"]))
    assert_kept("names", "files of run", (path.name for path in tmp_path.iterdir()))


def store_run(folder, number, factor, *, status="pass", times=None, **context):
    """Stores a run in which case `a` and its counter are multiplied by `factor`."""
    rows = [row("a", factor * ns, items=factor * ns) for ns in (100, 101, 99, 100.5, 99.5)]
    context["repetition"] = "process"
    cases = [{"name": "a", "counters": [{"name": "items", "unit": "", "better": "lower"}]}]
    top = check(status) | {"cases": cases}
    return store(folder, number, times or {}, more=rows, top=top, **context)


def test_output_of_compare(tmp_path):
    base = store_run(tmp_path, 0, 1)
    new = store_run(tmp_path, 1, 3, status="fail", driver_version="560")
    assert_both_formats("compare", base, new)


def test_output_of_duel():
    script = {"kind": "cpu", "side": "", "log": os.devnull}
    sides = (f"{FAKE} {shlex.quote(json.dumps(script | {'times': {'a': ns}}))}" for ns in (1, 2))
    assert_both_formats("duel", *sides, "--pairs=8")


def test_output_of_track(tmp_path):
    """The history has one finding of each kind."""
    for n in range(80):
        times = {
            "provisional": 200 if n == 79 else 100,
            "machine": 200 if n >= 60 else 100,
            "drift": 100 * 1.003**n,
        }
        noise = 1 + 0.01 * (n * 7 % 5)
        store_run(
            tmp_path,
            n,
            noise * (2 if n >= 30 else 1),
            status="fail" if n == 79 else "pass",
            times={name: noise * ns for name, ns in times.items()},
            driver_version="560" if n >= 60 else "550",
        )
    assert_both_formats("track", tmp_path)


def test_output_of_fleet(tmp_path):
    for n in range(8):
        store_run(tmp_path, 0, 1 + 0.002 * n if n else 2, host_name=f"node{n}")
    assert_both_formats("fleet", tmp_path)


def test_output_of_bisect_and_backfill(tmp_path):
    repository = Scratch(tmp_path / "repository")
    good, bad = (repository.commit(ns, kind="cpu") for ns in (1, 2))
    done = invoke("bisect", good, bad, *repository.flags, "--pairs=8", "--format=json")
    assert_json_keys("bisect", done.stdout)

    history = tmp_path / "history"
    invoke("backfill", f"{good}..{bad}", *repository.flags, "--processes=1", "--output", history)
    (result,) = history.glob("*.json")
    assert_json_keys("backfill", result.read_text())
