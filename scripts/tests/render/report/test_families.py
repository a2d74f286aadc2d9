"""Each family's sentences must be true for any data, and its plots must accept missing cases."""

import json
import random
from dataclasses import replace

import pytest
from built import ROOT, run
from invented_catalogue import catalogue, measured, tail
from invented_results import result
from test_report import words

from streamgauge.analysis.report.sweeps import Point, plateau
from streamgauge.analysis.statistics.summary import counted, summarize
from streamgauge.render.report import rules, tables
from streamgauge.render.report.device import measured_devices
from streamgauge.render.report.families import FAMILIES, QUESTIONS
from streamgauge.render.report.output import print_summary, write_report
from streamgauge.render.report.plots import layout
from streamgauge.results.google_benchmark import to_result
from streamgauge.results.model import Axis, Case, Check, Sample

CUDA = {"device": "cuda:0", "device_kind": "gpu"}


def exact(name, ns=1000, **counters):
    return measured(name, ns, noise=0, **counters)


def answer(family, *cases, **context):
    (device,) = measured_devices([result(cases, **CUDA | context)])
    (question,) = next(each for each in FAMILIES if each.name == family).questions
    return question.answer(device)


def answers_and_plots(whole):
    """Returns the answer to each question, and the cases in each plot."""
    (device,) = measured_devices([whole])
    plots = {panel.name: list(panel.cases) for panel in layout.panels([device], FAMILIES)}
    return [question.answer(device) for question in QUESTIONS], plots


def pool(pooled, fresh):
    return exact("create/event/pooled", **tail(pooled)), exact(
        "create/event/untimed", **tail(fresh)
    )


@pytest.mark.parametrize(
    ("a", "b", "direction"),
    [
        ([10, 11, 12], [13, 14, 15], "less"),
        ([13, 14, 15], [10, 11, 12], "more"),
        ([10, 11, 13], [13, 40, 50], "unclear"),
        ([100] * 3, [115] * 3, "unclear"),
        ([100] * 10, [106] * 10, "less"),
        ([100] * 10, [104] * 10, "unclear"),
        ([100], [190, 190, 190], "unclear"),
        ([100], [200], "less"),
        ([0], [1], "less"),
        ([0, 0, 0], [0, 0, 0], "unclear"),
    ],
)
def test_a_difference_must_exceed_the_noise(a, b, direction):
    assert summarize(a).against(summarize(b)) == direction


@pytest.mark.parametrize(
    ("pooled", "opening", "ending"),
    [
        (20, "Yes. A pooled event takes 20.0 ns (p99 40.0 ns) and a new", "200 ns (p99 400 ns)."),
        (199, "Not clear. ", "(p99 400 ns); there is no clear difference in p50."),
        (300, "No. ", ", which is the opposite of the usual result."),
    ],
)
def test_a_verdict_follows_the_data(pooled, opening, ending):
    sentence = answer("create", *pool(pooled, 200)).text
    assert sentence.startswith(opening)
    assert sentence.endswith(ending)


@pytest.mark.parametrize(
    ("cpu_ns", "context", "advice"),
    [
        (1e4, {}, "Use cudaEventBlockingSync to free the core."),
        (1e6, {}, "There is no clear gain from cudaEventBlockingSync."),
        (2e6, {}, "There is no clear gain from cudaEventBlockingSync."),
        (None, {}, "Not measured: cudaEventBlockingSync."),
        (1e4, {"device": "opencl:0"}, "On CUDA, see cudaEventBlockingSync."),
        (1e4, {"device_kind": "cpu"}, "Not a GPU. On CUDA, see cudaEventBlockingSync."),
    ],
)
def test_an_option_is_recommended_only_with_evidence_from_cuda(cpu_ns, context, advice):
    spin = exact("wake/spin/1ms", **tail(2000), cpu_ns=1e6)
    block = exact("wake/block/1ms", **tail(5e4), **({"cpu_ns": cpu_ns} if cpu_ns else {}))
    assert answer("wake", spin, block, **context).advice == advice


def test_wake_ups_within_the_error_of_the_clocks_do_not_differ():
    def sentence(error):
        ways = {"wake/spin/20us": 2000, "wake/block/20us": 5000}
        cases = (exact(name, p50_ns=ns, clock_error_ns=error) for name, ns in ways.items())
        return answer("wake", *cases).text

    plain = (
        "After 20 µs of work, a spinning thread wakes in 2.00 µs and a blocking thread in 5.00 µs"
    )
    assert sentence(100) == f"{plain}."
    assert sentence(2000) == f"{plain}; there is no clear difference."


def test_a_difference_that_rests_on_one_sample_says_so():
    once = answer("create", *(replace(c, samples=c.samples[:1]) for c in pool(20, 200)))
    assert once.text.endswith(" (one sample).")
    assert once.brief == "10.0\N{MULTIPLICATION SIGN} (one sample)"


def test_a_sweep_follows_the_declared_axes_and_not_the_names():
    def scan(label, value):
        axes = (Axis("events", value, "", label),)
        return replace(exact(f"poll/scan/{label}"), template="poll/scan/{events}", axes=axes)

    cases = [scan("many", 500), scan("few", 3), scan("none", 0), scan("some", "some")]
    (device,) = measured_devices([result(cases)])
    assert [point.at for point in device.sweep("poll/scan/{events}")] == [3, 500]
    assert answer("poll", *cases).text == "A scan of 500 complete events takes 1.00 µs."
    plotted = [case for panel in layout.panels([device], FAMILIES) for case in panel.cases]
    assert sorted(plotted) == sorted(device.times)


def test_categorical_axes_do_not_change_the_answers_or_the_plots():
    def with_variant(case):
        family, variant, *rest = case.template.split("/")
        axes = (Axis("variant", variant, "", variant), *case.axes)
        return replace(case, template="/".join([family, "{variant}", *rest]), axes=axes)

    old = catalogue()
    new = replace(old, cases={name: with_variant(case) for name, case in old.cases.items()})
    assert answers_and_plots(new) == answers_and_plots(old)


def test_each_family_has_a_cpp_file_with_the_same_name():
    cases = ROOT / "benchmarks/cases"
    sources = {path.stem for path in cases.rglob("*.cpp")}
    assert {family.name for family in FAMILIES} <= sources


def test_the_benchmark_program_declares_the_templates_that_the_families_use():
    first_line = run("streamgauge-bench", "--serve", "--device=host").stdout.splitlines()[0]
    entries = json.loads(first_line)["cases"]
    rows = [
        {"name": e["name"], "real_time": 1, "time_unit": "ns"}
        | {counter["name"]: 1 for counter in e["counters"]}
        for e in entries
    ]

    def report(cases):
        return answers_and_plots(to_result({"cases": cases, "benchmarks": rows}, "a.json"))

    answers, plots = report(entries)
    declared = {plot.name for family in FAMILIES for plot in family.plots}
    only_with_cuda = {"flag", "create-context"}
    assert declared - only_with_cuda <= plots.keys() <= declared
    # Files of release 0.1 have no templates, and must give the same report.
    assert report([entry | {"template": ""} for entry in entries]) == (answers, plots)


def test_a_query_without_a_launch_and_a_new_context_are_reported():
    assert answer("query", exact("query/event/no_launch", 400)).text == (
        "A query takes 400 ns on an event of an unused stream."
    )
    assert answer("create", exact("create/context", 9e7, destroy_ns=4e7)).text == (
        "A context takes 90.0 ms to create and 40.0 ms to destroy."
    )


@pytest.mark.parametrize(("hop_ns", "cost"), [(2000, "2.00 µs"), (0, "no clear cost")])
def test_a_hop_between_busy_streams_is_given_only_if_it_is_clear(hop_ns, cost):
    crossed = exact("dependency/crossed/untimed", hop_ns=hop_ns)
    assert answer("dependency", crossed).text == f"A hop between two busy streams adds {cost}."


def test_an_answer_uses_the_largest_measured_case_of_a_sweep():
    scans = [exact(f"poll/scan/{n}", 3 * n) for n in (128, 16)]
    skipped = Case("poll/scan/1024", skip="no")
    assert answer("poll", *scans, skipped).text == "A scan of 128 complete events takes 384 ns."


@pytest.mark.parametrize(
    ("speedups", "sentence"),
    [
        ([0.5, 1.5, 0.9, 1.8], "helps for tasks of 100 µs or longer."),
        ([0.5, 1.02, 1.5, 1.8], "helps for tasks of 20 µs or longer."),
        ([1.2, 1.5, 1.7, 1.8], "helps for tasks of 1 µs (the shortest tested) or longer."),
        ([0.5, 1.5, 1.5, 1.0], "does not clearly help for tasks of 100 µs."),
    ],
)
def test_a_second_stream_helps_only_if_it_also_helps_for_all_longer_tasks(speedups, sentence):
    lengths = zip(("1us", "5us", "20us", "100us"), speedups, strict=True)
    cases = (exact(f"dependency/second_stream/{at}", speedup=x) for at, x in lengths)
    assert answer("dependency", *cases).text == f"A second stream {sentence}"


@pytest.mark.parametrize(
    ("overlaps", "sentence"),
    [
        ([1, 2, 4], "4 with 4 streams (the most tested)."),
        ([1, 1.98, 2], "1.98 with 2 streams, and is not clearly higher with up to 4."),
        ([1, 0.9, 0.5], "1 with 1 stream, and is not clearly higher with up to 4."),
    ],
)
def test_overlap_is_given_where_it_levels_off(overlaps, sentence):
    cases = (exact(f"overlap/streams/{2**i}", overlap=x) for i, x in enumerate(overlaps))
    assert answer("overlap", *cases).text == f"The overlap is {sentence}"


def test_a_noisy_peak_does_not_hide_a_clear_gain():
    overlaps = {1: [1, 1, 1], 2: [1, 1.9, 2], 4: [1.6, 1.6, 1.6]}
    assert plateau([Point("", n, "", summarize(x)) for n, x in overlaps.items()]).at == 2


def test_the_maximum_comes_from_the_samples_that_have_a_p99():
    short, long = Sample(1, counters={"max_ns": 2}), Sample(1, counters={"max_ns": 9, "p99_ns": 5})
    assert counted(Case("a", (short, short, long)), "max_ns") == [9]
    assert counted(Case("a", (short, short)), "max_ns") == [2, 2]


def test_the_calls_that_block_are_named():
    def sentence(**calls):
        cases = (exact(f"launch/while_busy/{call}", blocks=n) for call, n in calls.items())
        return answer("launch", *cases).text

    assert sentence(copy=0, free=1) == "Of 2 calls tested, 1 blocks while a stream is busy: free."
    assert sentence(copy=0, free=0) == "Of 2 calls tested, none blocks while a stream is busy."


def test_the_cost_of_a_layer_is_given_only_if_it_is_clear():
    cases = (
        exact("layer/query/driver", 70, runtime_adds_ns=20),
        exact("layer/query/runtime", 90, concrete_adds_ns=0),
        exact("layer/query/torch_cuda", 400),
    )
    assert answer("layer", *cases).text == (
        "A query takes 70.0 ns through the driver API; the runtime API adds 20.0 ns and the "
        "concrete type adds no clear cost. From Python, a query takes 400 ns with torch.cuda."
    )


@pytest.mark.parametrize("gone", [{"skip": "no"}, {"errors": ("boom",)}])
def test_a_sentence_without_its_cases_is_left_out(gone, capsys):
    pooled, fresh = pool(20, 200)
    shown = measured_devices([result([pooled, Case(fresh.name, **gone)])])
    print_summary(shown)
    assert "pool events" not in capsys.readouterr().out
    assert not any("pooled" in row[0].text for row in tables.brief_answers(shown).rows)


def test_the_whole_catalogue_is_answered_and_drawn(tmp_path):
    whole = catalogue(checks=[Check("a", "device", "pass")])
    shown = measured_devices([whole])
    answers = [question.answer(shown[0]) for question in QUESTIONS]
    assert all(each.is_known and each.brief != "n/a" for each in answers)
    assert not any("opposite" in each.text or "Not measured" in each.advice for each in answers)

    page = write_report(shown, tmp_path).read_text()
    declared = {plot.name for family in FAMILIES for plot in family.plots}
    assert {svg.stem for svg in tmp_path.glob("*.svg")} == declared
    assert "leave out" not in page
    assert len(page) < 1_000_000
    wake = words(tmp_path / "wake.svg")
    assert all(word in wake for word in ("p50", "p99", "max", "CPU time", "host_function/20ms"))
    assert "A launch blocks after 1,021 others" in words(tmp_path / "overlap-queue.svg")
    assert "with one hardware queue and 3.4" in words(tmp_path / "dependency-connections.svg")
    assert "connections_32" in words(tmp_path / "dependency-crossed.svg")


@pytest.mark.parametrize("seed", range(20))
def test_any_subset_of_the_cases_is_answered_and_plotted(seed):
    draw = random.Random(seed)

    def part(whole):
        share = draw.random()
        kept = {name: case for name, case in whole.cases.items() if draw.random() < share}
        bare = {name: replace(case, counters=()) for name, case in kept.items() if seed % 2}
        return replace(whole, cases=kept | dict(list(bare.items())[::5]))

    shown = measured_devices([part(catalogue()), part(catalogue("host:0"))])
    sentences = [question.answer(device).text for question in QUESTIONS for device in shown]
    assert not any(mark in sentence for sentence in sentences for mark in ("{", "n/a", "None."))
    drawn = [case for panel in layout.panels(shown, FAMILIES) for case in panel.cases]
    assert sorted(drawn) == sorted({name for s in shown for name in s.times})


@pytest.mark.filterwarnings("error")
def test_partial_families_are_plotted_next_to_a_device_that_did_not_start(tmp_path):
    partial = [
        exact("poll/one_event/2threads"),
        exact("wake/block/20ms", p50_ns=0, cpu_ns=0),
        exact("overlap/streams/4"),
        exact("dependency/second_stream/1us", speedup=0),
    ]
    lost = result([], device="opencl:0", incomplete="no platform")
    write_report(measured_devices([result(partial), lost]), tmp_path)
    titles = {svg.stem: words(svg) for svg in tmp_path.glob("*.svg")}
    assert set(titles) == {"poll-threads", "wake", "overlap", "dependency-second-stream"}
    assert "On host:0: poll/one_event/2threads takes 1.00 µs" in titles["poll-threads"]


def test_a_device_keeps_its_colour_from_report_to_report(tmp_path):
    def shown(*devices):
        return measured_devices([result([exact("a/b")], device=device) for device in devices])

    many = shown("toy:0", "cuda:0", "cuda:1", "example:0", "opencl:0", "immediate:0", "host:0")
    colours = {device.label: device.colour for device in many}
    assert len(set(colours.values())) == len(many)
    two = shown("host:0", "cuda:0")
    assert [device.colour for device in two] == [colours["host:0"], colours["cuda:0"]]
    page = write_report(two, tmp_path).read_text()
    assert f'{colours["cuda:0"]}"></i>cuda:0' in page
    assert colours["cuda:0"] in (tmp_path / "a.svg").read_text()


def test_the_matrix_has_failures_first_and_then_differences():
    outcomes = {
        "same": ("pass", "pass"),
        "seen": ("observed", "observed"),
        "lacked": ("pass", "skip"),
        "unsure": ("inconclusive", "pass"),
        "broken": ("fail", "fail"),
    }
    results = [
        result([], [Check(rule, "device", of[i], "why") for rule, of in outcomes.items()])
        for i in (0, 1)
    ]
    table = rules.matrix(measured_devices(results))
    assert [row[0].text for row in table.rows] == ["broken", "unsure", "lacked", "seen", "same"]
    assert table.caption.startswith("The devices differ on 2 of 5 rules.")
    skip = table.rows[2][-1]
    assert (skip.text, skip.detail, skip.hint) == ("skip", "", "why")
