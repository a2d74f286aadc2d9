"""The words of a report's first screen agree with its numbers, on generated results."""

import random
import re

import pytest
from invented_catalogue import measured
from invented_results import result

from streamgauge.analysis.report.advice import CHANGES
from streamgauge.analysis.report.key_costs import KEY_COSTS
from streamgauge.render.formats import Format
from streamgauge.render.report.device import measured_devices
from streamgauge.render.report.output import summary

NAMES = [
    *(key.case for key in KEY_COSTS),
    *(name for change in CHANGES[1:4] for name in (change.with_it, change.without_it)),
]
NS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
TIME = r"([\d,.]+) (ns|µs|ms|s)\b"
RATIO = "([\\d,.]+)\N{MULTIPLICATION SIGN}"


def number(text):
    return float(text.replace(",", ""))


def times(text):
    return [number(value) * NS[unit] for value, unit in re.findall(TIME, text)]


def generated(seed):
    """Returns a run and its baseline, with random slowdowns, noise and numbers of samples."""
    draw = random.Random(seed)
    usual = {name: 10 ** draw.uniform(2, 3.2) for name in draw.sample(NAMES, draw.randint(1, 12))}

    model = draw.choice(["NVIDIA H200", "NVIDIA Z1"])

    def run(factors):
        samples, noise = draw.choice([1, 3, 10]), draw.choice([0.01, 0.01, 0.2, 0.9])
        cases = [
            measured(name, ns * draw.choice(factors), samples, noise, draw.random())
            for name, ns in usual.items()
        ]
        return result(cases, device="cuda:0", device_kind="gpu", device_name=model)

    factors = draw.choice([[1], [1, 1, 1, 0.25, 1.19, 1.21, 1.5], [1, 1, 1, 4, 30]])
    return run(factors), [run([1])] * (draw.random() < 0.6)


@pytest.fixture(scope="module")
def documents():
    runs = map(generated, range(300))
    return [summary(measured_devices([run], baseline)) for run, baseline in runs]


def test_the_generated_runs_cover_every_outcome_and_verdict(documents):
    assert {d.data["outcome"] for d in documents} == {"problem", "no problem", "cannot tell"}
    verdicts = {case["verdict"] for d in documents for case in d.data["devices"][0]["cases"]}
    assert verdicts == {"slower", "unconfirmed", "noisy", "too fast", "within", None}


def test_the_headline_agrees_with_the_ratios(documents):
    for document in documents:
        cases = [case for case in document.data["devices"][0]["cases"] if case["verdict"]]
        ratios = {case["name"]: case["time_ns"] / case["reference_ns"] for case in cases}
        headline, stated = (
            document.headline,
            list(map(number, re.findall(RATIO, document.headline))),
        )
        if headline.startswith("No problem"):
            assert all(ratios[case["name"]] <= case["limit"] for case in cases), headline
        if below := re.search(r"(\d+) cases? (?:is|are) below", headline):
            assert sum(ratio <= stated[0] for ratio in ratios.values()) >= int(below[1]), headline
        if slow := re.search(r"(\d+)(?: of \d+)? cases? takes?", headline):
            low, high = 0.99 * stated[0], 1.01 * stated[-1]
            assert stated[0] >= 1.2, headline
            assert sum(low <= ratio <= high for ratio in ratios.values()) >= int(slow[1]), headline


def test_every_case_over_its_limit_is_a_finding_that_states_its_ratio(documents):
    for document in documents:
        findings = {finding["name"]: finding for finding in document.data["findings"]}
        for case in document.data["devices"][0]["cases"]:
            if not case["verdict"]:
                continue
            ratio = case["time_ns"] / case["reference_ns"]
            if ratio > case["limit"]:
                assert findings[case["name"]]["kind"] != "too_noisy"
            if finding := findings.get(case["name"]):
                text = finding["text"]
                expected = [case["time_ns"], case["reference_ns"]]
                assert times(text) == pytest.approx(expected, rel=0.006), text
                assert number(re.search(RATIO, text)[1]) == pytest.approx(ratio, rel=0.01), text
                is_hedged = finding["kind"] in ("unconfirmed_slowdown", "too_noisy")
                assert ("but" in text) == is_hedged, text


def test_advice_states_the_difference_of_its_two_cases(documents):
    given = 0
    for document in documents:
        time = {case["name"]: case["time_ns"] for case in document.data["devices"][0]["cases"]}
        for advice in document.data["advice"]:
            with_it, without_it = (time[name] for name in advice["cases"])
            assert with_it < 0.96 * without_it
            assert times(advice["text"])[0] == pytest.approx(without_it - with_it, rel=0.006)
            given += 1
    assert given > 20


def test_the_terminal_names_a_case_from_each_kind_of_finding(documents):
    for document in documents[:60]:
        text = Format.text.render(document)
        closing = text[text.index(document.headline) :]
        for kind in {finding["kind"] for finding in document.data["findings"]}:
            names = [f["name"] for f in document.data["findings"] if f["kind"] == kind]
            assert any(name in closing for name in names), text
