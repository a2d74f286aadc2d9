"""The reader returns what the writer was given."""

import json
from dataclasses import asdict, replace

from result_documents import row

from streamgauge.results.json_writer import encode_result
from streamgauge.results.model import Axis, Case, Check, Counter, Sample
from streamgauge.results.read import parse


def test_cases_checks_and_contexts_survive_a_round_trip():
    case = Case(
        "mine/spin/20us",
        description="One task.",
        revision=2,
        counters=(Counter("hits", "", "higher"),),
        environment={"MODE": "fast"},
        core=True,
        template="mine/spin/{length}",
        axes=(Axis("length", 20_000, "ns", "20us"),),
    )
    check = Check("fifo", "device", "fail", "out of order")
    content = encode_result(
        {"device": "cuda:0"},
        {case.name: [row(case.name, 5, hits=7)]},
        cases=[asdict(case)],
        checks=[asdict(check)],
        processes=[{"mps": "on"}],
    )
    result = parse(content.decode(), "f.json")
    assert result.cases == {case.name: replace(case, samples=(Sample(5, 5, {"hits": 7}),))}
    assert result.checks == (check,)
    assert result.contexts == ({"device": "cuda:0", "streamgauge_format": "1"}, {"mps": "on"})


def test_rows_are_numbered_as_repetitions_and_take_one_line_each():
    content = encode_result({}, {"a": [row("a", 1), row("a", 2)], "none": [], "b": [row("b", 3)]})
    rows = json.loads(content)["benchmarks"]
    numbers = [(r["family_index"], r["repetitions"], r["repetition_index"]) for r in rows]
    assert numbers == [(0, 2, 0), (0, 2, 1), (1, 1, 0)]
    assert [json.loads(line.rstrip(b",")) for line in content.splitlines()[-5:-2]] == rows


def test_an_empty_list_is_written_but_an_absent_one_is_not():
    assert list(json.loads(encode_result({}, {}, checks=[]))) == ["context", "checks", "benchmarks"]
