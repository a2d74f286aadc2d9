"""A plot's title never contradicts its numbers.

The property reads each title as a person would, and checks its claims against the samples. It does
not use the code that chooses the words.
"""

import random
import re
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st
from invented_catalogue import catalogue, measured
from invented_results import error_cases, result
from plot_texts import headings

from streamgauge.render.numbers import duration
from streamgauge.render.report.device import measured_devices
from streamgauge.render.report.plots.error_curves import ErrorCurves
from streamgauge.results.model import Case, Sample
from streamgauge.results.name_arguments import template_and_axes

X = "\N{MULTIPLICATION SIGN}"
NUMBER = r"\d[\d,]*(?:\.\d+)?"
TIME = rf"{NUMBER} [nµm]?s\b"
NO_DIFFERENCE = "less than 5% apart|no clear|not clearly|does not"
DOUBT = "too noisy to confirm|too few samples to confirm"
ROUNDING = 0.011  # Titles have three significant digits.

TEMPLATE = [
    *(case for case in catalogue().cases.values() if "/error_" not in case.name),
    measured("sync/crowded", 9000),
    *(measured(f"mine/{name}", 100) for name in "abc"),
    *(
        Case(name, (Sample(100),), template=template, axes=axes)
        for name in ("BM_x/1", "BM_x/8", "BM_x/64")
        for template, axes in [template_and_axes(name)]
    ),
]
LENGTHS = [1000 * 4**n for n in range(8)]


def invented(devices, seed, between_cases, between_devices, steps, noise, samples, kept):
    """Each of the factors varies the values. Device i is also `steps` ** i times slower."""
    dice = random.Random(seed)

    def vary(factor):
        return factor ** dice.uniform(-1, 1)

    levels = {case.name: vary(between_cases) for case in TEMPLATE}

    def invent(case, scale):
        level = levels[case.name] * vary(between_devices) * scale

        def sample():
            counters = {
                key: (1000 if key.endswith("_ns") else 1.3) * level * vary(noise)
                for key in case.samples[0].counters
            }
            return Sample(1000 * level * vary(noise), counters=counters)

        return replace(case, samples=tuple(sample() for _ in range(samples)))

    def device(index):
        cases = [invent(case, steps**index) for case in TEMPLATE if dice.random() < kept]
        for method in ("gated", "host_clock"):
            cases += error_cases(method, {n: n * 0.04 * vary(between_cases) for n in LENGTHS})
        return result(cases, device=f"cuda:{index}", device_kind="gpu")

    return measured_devices([device(index) for index in range(devices)])


def number(text):
    return float(text.replace(",", ""))


def apart(a, b):
    return max(a.median, b.median) / min(a.median, b.median)


def overlap(a, b):
    return a.low <= b.high and b.low <= a.high


def counter_of(panel):
    scales = getattr(panel.plot, "scales", None) or [getattr(panel.plot, "scale", None)]
    return scales[0].counter if scales[0] else ""


def check_pair(title, a, b):
    """Checks what a title says about two measurements."""
    if re.search(NO_DIFFERENCE, title):
        return apart(a, b) < 1.05 and (a.count > 1 or "too few" in title)
    if size := re.search(rf"({NUMBER})(%|{X}) (?:apart|as long)", title):
        stated = number(size[1]) if size[2] == X else 1 + number(size[1]) / 100
        if stated != pytest.approx(apart(a, b), rel=ROUNDING):
            return False
    if "too noisy" in title:
        return overlap(a, b) and apart(a, b) >= 1.05
    if "too few" in title:
        return min(a.count, b.count) <= 5
    return not overlap(a, b) and apart(a, b) >= 1.05


def check_overlap(title, points):
    medians = {round(point.at): point.value.median for point in points}
    stated = [number(each) for each in re.findall(NUMBER, title)]
    assert stated[0] == pytest.approx(max(medians.values()), rel=ROUNDING)
    first = stated[1]
    lowest = min(median for streams, median in medians.items() if streams >= first)
    assert ("falls" in title) == (lowest * 1.05 <= max(medians.values()))
    if "falls" in title:
        assert stated[2] == pytest.approx(lowest, rel=ROUNDING) == medians[stated[3]]


def check_speedup(title, points):
    best = max(point.value.median for point in points)
    stated = re.search(rf"({NUMBER}){X}?(?:,| \(|$)", title)
    assert number(stated[1]) == pytest.approx(best, rel=ROUNDING) if stated else best < 1.05
    if start := re.search(rf"helps for tasks of ({TIME})", title):
        names = [duration(point.at, trim=True) for point in points]
        helped = [point.value for point in points[names.index(start[1]) :]]
        assert all(value.median >= 1.05 for value in helped)
        assert re.search(DOUBT, title) or all(value.low > 1 for value in helped)


def check_timer(title, shown):
    method = "host_clock" if "host clock" in title else "gated"
    device = next((each for each in shown if f"on {each.label}" in title), shown[0])
    errors = device.values("error_ns")
    good = [n for n in LENGTHS if errors[f"timing/error_{method}/{n}ns"].median <= 0.05 * n]
    if start := re.match(rf"Work of ({TIME}) or more", title):
        assert start[1] == duration(good[0], trim=True)
        assert good == LENGTHS[-len(good) :]
    else:
        assert title.startswith(f"{len(good)} of 8 durations")


def check_one_device(title, panel, device):
    values = [v for name in panel.cases if (v := device.values(counter_of(panel)).get(name))]
    title = title.removeprefix(f"On {device.label}: ")
    if panel.name == "overlap":
        check_overlap(title, device.sweep("overlap/streams/{streams}", "overlap"))
    elif panel.name == "dependency-second-stream":
        check_speedup(title, device.sweep("dependency/second_stream/{length}", "speedup"))
    elif "adds" not in title:
        # Every time in the title is the median of a case in the plot.
        times = re.findall(TIME, re.sub(rf"After {TIME} of work", "", title))
        quoted = [[v for v in values if duration(v.median) == time] for time in times]
        assert all(quoted)
        if len(quoted) == 2 and not re.match("The CPU takes|A launch takes .* to ", title):
            assert any(check_pair(title, a, b) for a in quoted[0] for b in quoted[1] if a is not b)
        assert ("(p50)" in title) == (counter_of(panel) == "p50_ns")


def check_devices(title, panel, shown):
    values = {device.label: device.values(counter_of(panel)) for device in shown}
    rows = [[each[name] for each in values.values() if name in each] for name in panel.cases]
    pairs = [pair for row in rows for pair in combinations(row, 2)]
    if not pairs:
        assert "in common" in title
    elif span := re.match(
        rf"(cuda:\d) takes ({NUMBER}){X}(?: to ({NUMBER}){X})? as long as (\S+)", title
    ):
        slow, fast = values[span[1]], values[span[4]]
        shared = [(slow[n], fast[n]) for n in panel.cases if n in slow and n in fast]
        ratios = [a.median / b.median for a, b in shared]
        stated = [number(span[2]), number(span[3] or span[2])]
        assert stated == pytest.approx([min(ratios), max(ratios)], rel=ROUNDING)
        assert re.search(DOUBT, title) or not any(overlap(a, b) for a, b in shared)
    else:
        widest = max(pairs, key=lambda pair: apart(*pair))
        assert check_pair(title, *widest)
        if sides := re.search(r"(\S+/\S+) .*(?:takes|gives) .* on (cuda:\d) .*on (cuda:\d)", title):
            higher, lower = (values[sides[i]][sides[1]] for i in (2, 3))
            assert higher.median / lower.median == pytest.approx(apart(*widest))


# Medians range from equal to decades apart, and samples from identical to very noisy.
CONDITIONS = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 2**32),
        "between_cases": st.sampled_from([1.02, 1.3, 3, 30]),
        "between_devices": st.sampled_from([1.01, 1.2, 3]),
        "steps": st.sampled_from([1, 1.4]),
        "noise": st.sampled_from([1, 1.02, 1.5, 6]),
        "samples": st.sampled_from([1, 3, 10]),
        "kept": st.sampled_from([1, 0.7]),
    }
)


@settings(derandomize=True, max_examples=70, deadline=None, database=None, phases=[Phase.generate])
@given(devices=st.sampled_from([1, 1, 1, 2, 4]), conditions=CONDITIONS)
def test_no_title_contradicts_its_numbers(devices, conditions):
    shown = invented(devices, **conditions)
    for panel, title, _ in headings(shown):
        note(title)
        assert not re.search(r"n/a|None|\{|\binf\b", title)
        present = [device for device in shown if device.times.keys() & panel.cases]
        if isinstance(panel.plot, ErrorCurves):
            check_timer(title, shown)
        elif len(present) == 1:
            check_one_device(title, panel, present[0])
        else:
            check_devices(title, panel, present)
