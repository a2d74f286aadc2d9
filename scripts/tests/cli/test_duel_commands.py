"""`streamgauge duel` with the real streamgauge-bench, behind wrappers and with its own flags."""

import json
import shlex

import pytest
from built import BUILD
from invented_histories import invoke

from streamgauge.measure.benchmark import Limits
from streamgauge.measure.one_shot import OneShotBenchmark
from streamgauge.measure.served import ServedBenchmark

BENCH = [str(BUILD / "bin" / "streamgauge-bench"), "--device=immediate"]
SELECTED = "--benchmark_filter=^query/(stream/idle|event/complete)/"
CASES = {"query/stream/idle", "query/event/complete"}


def dueled_cases(command, mode, *flags):
    side = shlex.join(command)
    done = invoke("duel", side, side, f"--mode={mode}", "--pairs=9", "--format=json", *flags)
    assert done.exit_code == 0, done.output
    rows = json.loads(done.stdout)["rows"]
    assert all(row["ratio"] for row in rows)
    return {row["name"] for row in rows}


@pytest.mark.parametrize("mode", ["slices", "processes", "cases"])
def test_the_commands_own_flags_apply_behind_a_banner(tmp_path, monkeypatch, mode):
    monkeypatch.setenv("BENCHMARK_FORMAT", "csv")
    monkeypatch.setenv("BENCHMARK_OUT", str(tmp_path / "unused.json"))
    wrapper = ["sh", "-c", 'printf "Starting... "; exec "$@"', "sh"]
    flags = [SELECTED, "--benchmark_min_time=0.0002", "--benchmark_time_unit=us"]
    assert dueled_cases([*wrapper, *BENCH, *flags], mode) == CASES
    assert not (tmp_path / "unused.json").exists()


def test_every_filter_selects_cases():
    assert dueled_cases(BENCH, "slices", *(f"--filter=^{name}$" for name in CASES)) == CASES


@pytest.mark.parametrize("kind", [OneShotBenchmark, ServedBenchmark])
def test_the_commands_own_warm_up_is_not_a_hang(kind):
    # The repetitions make the time limit generous, because any of them could have a warm-up.
    flags = [SELECTED, "--benchmark_min_warmup_time=0.1", "--benchmark_repetitions=50"]
    benchmark = kind([*BENCH, *flags], limits=Limits(measurement=0.01))
    try:
        assert benchmark.measure("query/stream/idle", 0.0001).real_ns > 0
    finally:
        benchmark.stop()
