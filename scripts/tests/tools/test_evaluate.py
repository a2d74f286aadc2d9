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
        return {"verdicts": dict(zip("ab", verdicts, strict=True)), "seconds": 7.0}

    identical = [trial("same", "inconclusive"), trial("faster", "slower"), trial("error", "same")]
    planted = {"a": [trial("slower", "same"), trial("faster", "slower")]}
    row = script("duel_rates").table_row("slices", identical, planted)
    assert row == "| slices | 2 of 3 | 3 of 30 | 1 of 2 | 7.0 (7.0) |"
