"""The scripts behind the published error rates plant slowdowns and count alarms correctly."""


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
