"""The scripts behind the published error rates plant slowdowns and count alarms correctly."""

import gzip
import json

import pytest
from result_documents import processes, text


def test_each_plant_changes_one_line_of_the_current_source(script):
    plant = script("plant")
    for case, (file, count) in plant.PLANTS.items():
        source = (plant.ROOT / "benchmarks" / "cases" / file).read_text()
        lines = zip(source.splitlines(), plant.slowed(source, case, 5).splitlines(), strict=True)
        (changed,) = (after for before, after in lines if before != after)
        assert f"({count} * 105 / 100)" in changed


def test_any_change_or_failure_between_identical_binaries_is_a_false_alarm(script):
    def trial(*verdicts):
        by_case = dict(zip("ab", verdicts, strict=True))
        return {"verdicts": by_case, "ratios": dict.fromkeys("ab", 1.0), "seconds": 7.0}

    identical = [trial("same", "inconclusive"), trial("faster", "slower"), trial("error", "same")]
    planted = [(trial("slower", "same"), "a"), (trial("faster", "slower"), "a")]
    rates = script("duel_rates")
    assert rates.table_row("slices", identical, 2) == "| slices | 2 of 3 | 3 of 6 | 2 | 7.0 (7.0) |"
    assert rates.caught(planted) == "1 of 2"


def test_real_series_are_scored_one_to_one_and_small_labels_count_neither_way(script):
    real = script("real_steps")
    series = real.Labelled([100] * 50 + [150] * 50 + [152] * 50 + [100] * 50, [50, 100, 150])
    assert list(series.required()) == [50, 150]
    assert real.score([series], [[49, 53, 101, 156]]) == pytest.approx((0.4, 1 / 3, 0.5))


def test_a_folder_of_real_series_is_scored_in_two_halves(script, tmp_path, monkeypatch, capsys):
    stepped = [100] * 120 + [150] * 20
    data = {"a": {"values": stepped, "labels": [120]}, "b": {"values": stepped, "labels": [30]}}
    (tmp_path / "set.json.gz").write_bytes(gzip.compress(json.dumps(data).encode()))
    (tmp_path / "unlabelled.json.gz").write_bytes(gzip.compress(b'{"c": [{"commit": "1"}]}'))
    monkeypatch.setattr("sys.argv", ["real_steps.py", str(tmp_path)])
    script("real_steps").main()
    assert capsys.readouterr().out.splitlines()[2:] == [
        "| set | streamgauge | all | 1 | 0.667 | 0.500 | 1.000 | 1 of 2 | 0 of 0 |",
        "| set | streamgauge | development | 0 | 0.000 | 0.000 | 0.000 | 1 of 1 | 0 of 0 |",
        "| set | streamgauge | held out | 1 | 1.000 | 1.000 | 1.000 | 0 of 1 | 0 of 0 |",
    ]


def test_a_step_counts_as_lost_if_only_the_first_half_of_the_series_has_it(script, monkeypatch):
    real = script("real_steps")
    monkeypatch.setattr(real, "detect", lambda *_: {"method": [[12, 40], [10, 20]]})
    assert next(real.rows([real.Labelled([100] * 60, [])], None)).endswith("| 1 of 2")


def test_a_backfill_is_exact_only_if_it_names_one_commit_and_nothing_else(script):
    busy = script("busy_backfill")
    step = dict.fromkeys(("commit", "earliest_commit", "latest_commit"), "c")
    step |= {"name": busy.CASE, "verdict": "slower"}

    def is_exact(**found):
        return busy.is_exact({kind: found.get(kind, []) for kind in busy.FINDINGS}, "c")

    assert is_exact(steps=[step])
    assert is_exact(provisional=[step])
    assert not is_exact()
    assert not is_exact(machine_steps=[step])
    assert not is_exact(steps=[step | {"latest_commit": "d"}])
    assert not is_exact(steps=[step], drifts=[step | {"name": "other"}])


def test_the_speed_of_trace_is_measured_on_a_trace_that_it_counts_correctly(
    script, monkeypatch, capsys
):
    monkeypatch.setattr("sys.argv", ["trace_speed.py", "--megabytes=1"])
    script("trace_speed").main()
    assert capsys.readouterr().out.splitlines()[2].startswith("| 2 | 7,998 |")


def test_the_health_check_is_counted_for_each_ordered_pair(script, tmp_path, monkeypatch, capsys):
    for n, ns in enumerate([100, 101, 140]):
        (tmp_path / f"{n}.json").write_text(text(processes("a", ns), repetition="process"))
    monkeypatch.setattr("sys.argv", ["health_rates.py", *map(str, sorted(tmp_path.iterdir()))])
    script("health_rates").main()
    rows = capsys.readouterr().out.splitlines()[2:]
    assert rows == ["| 1 | 2 | 0 | 4 |", "| 1.5 | 4 | 0 | 2 |"]
