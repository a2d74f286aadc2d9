"""The readers of NVBench's and pytest-benchmark's JSON."""

import gzip
import json
import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from other_tools import nvbench, pytest_benchmark, state, timed_test, write

from streamgauge.errors import StreamgaugeError
from streamgauge.results import read
from streamgauge.results.json_reader import read_json
from streamgauge.results.model import Axis

DOCUMENTS = {
    "nvbench": nvbench(a=[state(1.0, axes={"n": 1})], b=[state(2.0, 3.0), state(skip="why")]),
    "pytest": pytest_benchmark(timed_test("a[1]", 1.0, params={"n": 1}), timed_test("b", 2.0)),
}
each_format = pytest.mark.parametrize("document", DOCUMENTS.values(), ids=DOCUMENTS)


def parse(document):
    return read.parse(json.dumps(document), "f.json")


def times(result):
    return {name: [s.real_ns for s in case.samples] for name, case in result.cases.items()}


def test_nvbench_gives_separate_cold_and_batch_gpu_times():
    more = {"nv/cold/time/gpu/median": 0.1, "nv/cold/bw/item_rate": 8.0, "hits": 3, "tag": "text"}
    result = parse(nvbench(copy=[state(0.5, 0.25, more=more)]))
    assert times(result) == {"copy/cold": [5e8], "copy/batch": [2.5e8]}
    (cold,), (batch,) = (case.samples for case in result.cases.values())
    assert cold.cpu_ns == pytest.approx(5e8 + 5000)
    assert cold.counters == {"items_per_second": 8, "noise": 0.1, "samples": 5000, "hits": 3}
    assert (batch.cpu_ns, batch.counters) == (None, {})


def test_nvbench_gives_the_gpu_and_not_its_own_commit():
    context = parse(nvbench(a=[state(1.0)])).context
    assert (context.device, context.device_name, context.on_cpu) == ("cuda:0", "Model A", False)
    assert (context["compute_capability"], context["ecc"]) == ("8.6", "on")
    assert (context.commit, context.dirty, context.date) == ("", False, None)
    assert context["nvbench_version"] == "0.2.0+0123abcd"


@each_format
def test_a_context_that_the_user_added_is_read(document):
    context = parse(document | {"context": {"commit": "abc", "driver_version": "550"}}).context
    assert (context.commit, context.driver_version) == ("abc", "550")


def test_nvbench_axes_keep_their_types():
    axes = {"T": "F32", "Mode": "16", "Skew": 0.1 + 0.2, "Limit": math.inf, "iterations": 2**62 + 1}
    (case,) = parse(nvbench(a=[state(1.0, axes=axes)])).cases.values()
    assert case.name == f"a/cold/T:F32/Mode:16/Skew:0.3/Limit:inf/iterations:{2**62 + 1}"
    assert case.template.format(**{axis.name: axis.label for axis in case.axes}) == case.name
    assert [axis.value for axis in case.axes] == ["F32", "16", 0.1 + 0.2, "inf", 2**62 + 1]


def test_nvbench_states_without_a_time_are_skipped_or_failed_in_every_mode():
    states = [
        state(1.0, 1.0, axes={"n": 1}),
        state(axes={"n": 2}, skip="Too large."),
        state(1.0, axes={"n": 3}, skip="Unexpected error: illegal address"),
        state(axes={"n": 4}),
        state(math.nan, -1.0, axes={"n": 5}),
        state(axes={"n": 6}, more={f"nv/{m}/time/gpu/mean": "fast" for m in ("cold", "batch")}),
    ]
    cases = parse(nvbench(a=states)).cases
    for mode in ("cold", "batch"):
        _, skipped, *failed = (cases[f"a/{mode}/n:{n}"] for n in range(1, 7))
        assert (skipped.skip, skipped.errors, skipped.samples) == ("Too large.", (), ())
        assert failed[0].errors == ("Unexpected error: illegal address",)
        assert all(case.errors and not case.samples and not case.skip for case in failed)


def test_nvbench_states_with_one_name_stay_separate():
    result = parse(nvbench(a=[state(1.0), state(2.0)]))
    assert times(result) == {"a/cold#1": [1e9], "a/cold#2": [2e9]}


def test_nvbench_gives_a_result_for_each_measured_gpu(tmp_path):
    document = nvbench(("A", "idle", "C"), a=[state(1.0), state(3.0, device=2)])
    results = read.load_devices(path := write(tmp_path / "f.json", document))
    found = [(r.context.device, r.context.device_name, times(r)) for r in results]
    assert found == [("cuda:0", "A", {"a/cold": [1e9]}), ("cuda:2", "C", {"a/cold": [3e9]})]
    with pytest.raises(StreamgaugeError, match="holds 2 devices"):
        read.load(path)


def test_an_nvbench_benchmark_without_a_gpu_gives_its_cpu_time():
    alone = nvbench((), parse=[state(device=-7, more={"nv/cpu_only/time/cpu/mean": 2.0})])
    assert (times(parse(alone)), parse(alone).context.device) == ({"parse/cpu_only": [2e9]}, "")
    mixed = nvbench(a=[state(1.0)])
    mixed["benchmarks"] += alone["benchmarks"]
    assert times(parse(mixed)) == {"a/cold": [1e9], "parse/cpu_only": [2e9]}


@pytest.mark.parametrize("raw", [False, True])
def test_pytest_benchmark_gives_the_median_as_one_sample(raw):
    result = parse(pytest_benchmark(timed_test("a", 2.0, raw=raw, real_time=1, rows=7, note="x")))
    assert times(result) == {"test_x.py::a": [2e9]}
    counters = result.cases["test_x.py::a"].samples[0].counters
    assert counters == {"rows": 7, "spread_ns": 0, "min_ns": 1e9, "mean_ns": 4e9, "samples": 1001}


def test_pytest_benchmark_gives_the_commit_the_date_and_the_machine():
    test = timed_test("a", 1.0)
    context = parse(pytest_benchmark(test, commit="abc", device_name="Model A")).context
    assert (context.commit, context.dirty, context.host_name) == ("abc", False, "node1")
    assert (context.date.hour, context.commit_date.hour) == (9, 8)
    assert (context.hardware, context["kernel"]) == ("Model A on Some CPU", "Linux 6.1 x86_64")
    assert parse(pytest_benchmark(test, commit="unversioned")).context.commit == ""


@pytest.mark.parametrize(
    ("test_id", "params", "pattern", "axes"),
    [
        ("8-quick", {"how": "quick", "n": 8}, "{n}-{how}", {"n": 8, "how": "quick"}),
        ("8-8", {"n": 8, "m": 8}, "{n}-{m}", {"n": 8, "m": 8}),
        ("-1-1", {"m": 1, "n": -1}, "{n}-{m}", {"n": -1, "m": 1}),
        ("1--0.5", {"n": 1, "x": -0.5}, "{n}-{x}", {"n": 1, "x": -0.5}),
        ("True-a-b", {"on": True, "s": "a-b"}, "{on}-{s}", {"on": "True", "s": "a-b"}),
        ("shape0-4", {"shape": [1, 2], "n": 4}, "shape0-{n}", {"n": 4}),
        ("2-3.0", {"n": 2.0, "x": 3.0}, "{n}-{x}", {"n": 2, "x": 3}),
        ("large", {"n": 4096}, "{n}", {"n": 4096}),
        ("custom", {"n": 1, "m": 2}, "custom", {}),
    ],
)
def test_pytest_parameters_become_axes(test_id, params, pattern, axes):
    document = pytest_benchmark(timed_test(f"a[{test_id}]", 1.0, params=params))
    (case,) = parse(document).cases.values()
    assert case.template == f"test_x.py::a[{pattern}]"
    assert [(axis.name, axis.value) for axis in case.axes] == list(axes.items())
    assert case.template.format(**{axis.name: axis.label for axis in case.axes}) == case.name


def test_an_axis_has_the_fields_of_our_own():
    for document in DOCUMENTS.values():
        assert next(iter(parse(document).cases.values())).axes == (Axis("n", 1, "", "1"),)


@each_format
@pytest.mark.parametrize(
    "encode",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: json.dumps(json.loads(text), sort_keys=True).encode(),
        lambda text: re.sub(r'("(id|major|device|sm_version)": \d+)', r"\1.0", text).encode(),
        lambda text: f"# Log\nRun: [1/2]\n{text}\n| Time |\n".encode(),
        lambda text: f"{text[:-2]},\n}}".encode(),
    ],
    ids=["gzip", "powershell", "sorted", "floats", "inside other text", "trailing comma"],
)
def test_other_spellings_give_the_same_result(tmp_path, document, encode):
    (path := tmp_path / "f").write_bytes(encode(json.dumps(document, indent=2)))
    result, expected = read.load(path), parse(document)
    assert (result.cases, dict(result.context)) == (expected.cases, dict(expected.context))


@each_format
def test_a_truncated_file_is_never_taken_for_a_whole_one(document):
    content, whole = json.dumps(document, indent=1), times(parse(document))
    partial = 0
    for cut in range(0, len(content), 7):
        try:
            result = read.parse(content[:cut], "f.json")
        except StreamgaugeError:
            continue
        assert [warning.kind for warning in result.warnings] == ["truncated"]
        assert times(result).items() <= whole.items()
        partial += 1
    assert partial


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"results": [{"command": "ls", "mean": 1}]}, "unknown format"),
        ({"benchmarks": [{"name": "a", "runs": []}]}, "unknown format"),
        ({"context": {}, "benchmarks": [{"name": "a", "metrics": {}}]}, "unknown format"),
        ({"benchmarks": {"a": {"mean": 1}}}, "unknown format"),
        ([1, 2], "unknown format"),
        (nvbench(a=[state(1.0)]) | {"meta": None}, "before 1.0"),
        (nvbench(a=[state(1.0)]) | {"meta": {"version": {"json": {"major": 2}}}}, "upgrade"),
        (nvbench(), "no benchmark states"),
        (nvbench(a=[state(1.0, device=3)]), "device '3'"),
        (json.loads(json.dumps(nvbench(a=[state(1.5)])).replace("1.5", "1,5")), "not a number"),
        (pytest_benchmark(), "no benchmarks"),
        (pytest_benchmark(timed_test("a", 1.0) | {"stats": {}}), "no numeric median"),
    ],
)
def test_errors_name_the_file_and_the_cause(document, cause):
    with pytest.raises(StreamgaugeError, match=f"^f.json: .*{cause}"):
        parse(document)


def members(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from members(value)


@each_format
@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.data())
def test_any_value_in_any_place_is_read_or_rejected(document, data):
    document = json.loads(json.dumps(document))
    parent, key = data.draw(st.sampled_from(list(members(document))))
    odd = [None, True, -1, 10**400, math.inf, math.nan, "", "\ud800", "1e999", [], [1], {"a": {}}]
    parent[key] = data.draw(st.sampled_from(odd))
    try:
        results = read_json(json.dumps(document), "f.json")
    except StreamgaugeError as error:
        text = str(error)
    else:
        assert all(0 <= t < math.inf for r in results for each in times(r).values() for t in each)
        text = "".join(f"{[*r.cases]}{r.context.scalars}" for r in results)
    assert text.encode()
    assert "\n" not in text
