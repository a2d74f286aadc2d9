"""The keys that a case declares, and their values in a file that lacks them."""

import pytest
from result_documents import row, run

from streamgauge.errors import StreamgaugeError
from streamgauge.results.google_benchmark import read_case
from streamgauge.results.model import Axis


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
