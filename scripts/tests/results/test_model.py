"""The typed context, and the keys that a case declares."""

from datetime import datetime, timezone

import pytest
from result_documents import processes, row, run

from streamgauge.analysis.compare.stored import compare
from streamgauge.analysis.statistics.summary import mixed_revisions
from streamgauge.errors import StreamgaugeError
from streamgauge.results.google_benchmark import read_case
from streamgauge.results.model import Axis, Context


def test_a_context_is_a_read_only_mapping_of_the_raw_values():
    raw = {"device": "cuda:1", "commit": "unknown", "num_cpus": 2}
    context = run([row("a", 1)], **raw).context
    assert context == raw | {"repetition": "process"}
    assert (context.device, context.backend, context.commit) == ("cuda:1", "cuda", "")
    with pytest.raises(TypeError):
        context["device"] = "host:0"


def test_every_spelling_of_dirty_means_the_same():
    assert all(Context({"dirty": value}).dirty for value in (True, "true", "True", 1, "1"))
    assert not any(Context({"dirty": value}).dirty for value in (False, "false", 0, "", None))


@pytest.mark.parametrize(
    "date",
    [
        "2026-01-02T04:04:05+01:00",
        "2026-01-02T03:04:05Z",
        "2026-01-02 03:04:05",
        "01/02/26 03:04:05",
    ],
)
def test_every_date_format_is_parsed(date):
    assert Context({"date": date}).date == datetime(2026, 1, 2, 3, 4, 5, tzinfo=timezone.utc)


def test_values_of_the_wrong_type_count_as_unknown():
    context = Context({"date": [], "caches": 3, "library_version": {}})
    assert (context.date, context.cache_sizes, context.library_version) == (None, (), None)


def test_a_file_without_revisions_can_be_compared_with_any_revision():
    plain = run(processes("a", 1))
    revised = run(processes("a", 1), top={"cases": [{"name": "a", "revision": 2}]})
    assert compare([plain], [revised]).rows[0].verdict == "same"
    assert mixed_revisions([plain, revised]) == []


def test_declared_keys_take_precedence_over_the_name():
    axes = [
        {"name": "length", "value": 20000, "unit": "ns", "label": "20us"},
        {"name": "mode", "value": "fast", "unit": "", "label": "fast"},
    ]
    entry = {"name": "wait/20us/fast", "core": False, "template": "wait/{length}/{mode}"}
    case = read_case(entry | {"axes": axes}, "greeting")
    assert (case.core, case.template) == (False, "wait/{length}/{mode}")
    assert case.axes == tuple(Axis(**axis) for axis in axes)


@pytest.mark.parametrize(
    ("template", "axis"),
    [
        ("poll/scan/{events}", Axis("events", 16, "", "16")),
        ("poll/own_event/{threads}", Axis("threads", 4, "", "4threads")),
        ("poll/query_beside_syncs/{threads}", Axis("threads", 1, "", "1threads")),
        ("wake/stream_spin/{length}", Axis("length", 20_000_000, "ns", "20ms")),
        ("wake/idle_device/{streams}", Axis("streams", 8, "", "8streams")),
        ("dependency/second_stream/{length}", Axis("length", 20_000, "ns", "20us")),
        ("overlap/connections/{connections}", Axis("connections", 32, "", "32")),
        ("memory/pending/{frees}", Axis("frees", 10_000, "", "10000")),
        ("timing/error_host_clock/{length}", Axis("length", 1000, "ns", "1us")),
    ],
)
def test_undeclared_axes_are_derived_from_the_name(template, axis):
    name = template.format(**{axis.name: axis.label})
    case = run([row(name, 1)]).cases[name]
    assert (case.template, case.axes) == (template, (axis,))


@pytest.mark.parametrize(
    ("name", "core"),
    [("sync/round_trip", True), ("wait/hop", True), ("wake/crowd/spin", False), ("BM/8", False)],
)
def test_other_names_have_no_axes(name, core):
    case = read_case({"name": name}, "greeting")
    assert (case.core, case.template, case.axes) == (core, name, ())


@pytest.mark.parametrize("value", [None, True, [], float("nan")])
def test_an_invalid_axis_is_rejected(value):
    entry = {"name": "a/1", "template": "a/{n}", "axes": [{"name": "n", "value": value}]}
    with pytest.raises(StreamgaugeError, match=r"^greeting: the axis 'n' of 'a/1'"):
        read_case(entry, "greeting")
