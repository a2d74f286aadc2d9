"""The flags that are added to a user's command, and the list of cases that it prints."""

import sys
from pathlib import Path

import pytest

from streamgauge.errors import StreamgaugeError
from streamgauge.measure.command_line import list_cases, sample_command

NAMES = ["BM_copy<int>/8", "copy<int>/8", "BM_sort(x)", "BM_sort(x)", "BM_-"]
# Lists its cases as the newest Google Benchmark does.
PROGRAM = f"""
import json, os, re, sys
flags = dict(word.split("=", 1) for word in sys.argv[1:])
def flag(name):
    return flags.get("--" + name, os.environ.get(name.upper(), ""))
names = [name for name in {NAMES!r} if re.search(flag("benchmark_filter"), name)]
if flag("benchmark_out"):
    open(flag("benchmark_out"), "w")
if not names:
    print("Failed to match any benchmarks:", flag("benchmark_filter"), file=sys.stderr)
elif flag("benchmark_format") == "json":
    print(json.dumps({{"benchmarks": [{{"name": name}} for name in names]}}, indent=2))
else:
    print(*names, sep="\\n")
"""
BENCH = [sys.executable, "-IS", "-c", PROGRAM]


def wrapped(script):
    return ["sh", "-c", script, "sh", *BENCH]


@pytest.mark.parametrize(
    "script",
    [
        '"$@"',
        'echo Welcome; echo; "$@"; echo Goodbye',
        'printf "Starting... "; "$@"',
        'printf "Process $$"; "$@" 2>&1',
        'echo "Process $$ has BM_-"; echo BM_-; printf BM_; "$@" 2>/dev/null',
    ],
)
def test_a_banner_neither_adds_nor_hides_a_case(script):
    assert list_cases(wrapped(script)) == NAMES


def test_the_commands_own_filter_applies_behind_a_banner():
    command = [*wrapped('printf Hello; "$@"'), "--benchmark_filter=^copy|-"]
    assert list_cases(command) == ["copy<int>/8", "BM_-"]


def test_the_list_does_not_depend_on_the_output_settings(tmp_path):
    kept = tmp_path / "kept.json"
    kept.write_text("an earlier result")
    variables = (("BENCHMARK_FORMAT", "json"), ("BENCHMARK_OUT", str(kept)))
    assert list_cases(BENCH, variables) == NAMES
    assert list_cases([*BENCH, "--benchmark_format=json"]) == NAMES
    assert kept.read_text() == "an earlier result"


def test_an_output_file_in_the_command_is_refused(tmp_path):
    with pytest.raises(StreamgaugeError, match=r"(?s)remove --benchmark_out .* use --output"):
        list_cases([*BENCH, f"--benchmark_out={tmp_path}/result.json"])


@pytest.mark.parametrize(
    ("own", "min_time", "repetitions"),
    [
        ([], "0.002000", "10"),
        (["--benchmark_min_time=5x"], "5x", "1"),
        (["--benchmark_repetitions=3", "--benchmark_report_aggregates_only=true"], "0.002000", "3"),
    ],
)
def test_a_sample_has_the_commands_own_length(own, min_time, repetitions):
    _, *words = sample_command(["bench", *own], ["a"], Path("out"), 0.002, 10)
    flags = dict(word.removeprefix("--benchmark_").split("=") for word in words)
    assert (flags["min_time"], flags["repetitions"]) == (min_time, repetitions)
    assert flags["report_aggregates_only"] == "false"
