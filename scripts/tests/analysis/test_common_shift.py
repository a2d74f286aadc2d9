"""A change in all cases is reported with the evidence about the machine."""

import pytest
from result_documents import row, run

from streamgauge.analysis.common_shift import common_shift

ALL_SLOWER = {"a": 1.38, "b": 1.4, "c": 1.45, "d": 1.4}


def shift(ratios, base, new):
    sides = ([run([row("a", 1)], num_cpus=4, **context)] for context in (base, new))
    return common_shift(ratios, *sides, margin=0.05)


@pytest.mark.parametrize(
    "ratios",
    [{"a": 2, "b": 2}, {"a": 2, "b": 2, "c": 1}, {"a": 1.03, "b": 1.03, "c": 1.03}],
    ids=["too few cases", "one of three stays", "within the margin"],
)
def test_no_common_shift(ratios):
    assert shift(ratios, {}, {}) is None


@pytest.mark.parametrize(
    ("base", "new", "evidence", "machine_changed"),
    [
        ({"load_avg": [0.5]}, {"load_avg": [14]}, "load went from 0.5 to 14 on 4 CPUs", True),
        ({"load_avg": [12]}, {"load_avg": [14]}, "load went from 12 to 14", False),
        ({"load_avg": [0.1]}, {"load_avg": [2]}, "load went from 0.1 to 2", False),
        ({"load_avg": [14]}, {"load_avg": [0.5]}, "load went from 14 to 0.5", False),
        ({}, {"gpu_other_processes": "1"}, "other processes used the GPU", True),
        ({"gpu_sm_clock_mhz": "1980"}, {"gpu_sm_clock_mhz": "1400"}, "1980 to 1400 MHz", False),
    ],
)
def test_evidence_from_the_context(base, new, evidence, machine_changed):
    found = shift(ALL_SLOWER, base, new)
    assert str(found).startswith("all 4 cases moved together by about +40%")
    assert evidence in str(found)
    assert found.machine_changed == found.explains(1.45) == machine_changed
    assert not found.explains(3)


@pytest.mark.parametrize(("floor", "machine_changed"), [(1.4, True), (1.0, False)])
def test_the_floor_tells_the_machine_from_the_code(floor, machine_changed):
    assert shift(ALL_SLOWER | {"floor/call": floor}, {}, {}).machine_changed == machine_changed
