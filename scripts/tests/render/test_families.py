"""Each family's sentence is true for any data, and its figures take any part of its cases."""

import random
from dataclasses import replace

import pytest
from invented_catalogue import catalogue, measured, tail
from invented_results import result
from test_report import words

from streamgauge.analysis.report.sweeps import plateau, sweep
from streamgauge.analysis.statistics.summary import counted, summarize
from streamgauge.render.report import charts, rule_tables, run_tables
from streamgauge.render.report.families import FAMILIES, QUESTIONS
from streamgauge.render.report.output import print_summary, write_report
from streamgauge.render.report.subject import subjects
from streamgauge.results.model import Case, Check, Sample

CUDA = {"device": "cuda:0", "device_kind": "gpu"}


def exact(name, ns=1000, **counters):
    return measured(name, ns, noise=0, **counters)


def answer(family, *cases, **context):
    (subject,) = subjects([result(cases, **CUDA | context)])
    (question,) = next(each for each in FAMILIES if each.name == family).questions
    return question.answer(subject)


def pool(pooled, fresh):
    return exact("create/event/pooled", **tail(pooled)), exact(
        "create/event/untimed", **tail(fresh)
    )


@pytest.mark.parametrize(
    ("a", "b", "way"),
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
def test_a_difference_must_stand_out(a, b, way):
    assert summarize(a).against(summarize(b)) == way


@pytest.mark.parametrize(
    ("pooled", "opening", "ending"),
    [
        (20, "Yes: a pooled event takes 20.0 ns (p99 40.0 ns), a new", "200 ns (p99 400 ns)."),
        (199, "Not clear: ", "(p99 400 ns)."),
        (300, "No: ", ", the reverse of the usual."),
    ],
)
def test_a_verdict_follows_the_data(pooled, opening, ending):
    sentence = answer("create", *pool(pooled, 200)).sentence
    assert sentence.startswith(opening)
    assert sentence.endswith(ending)


@pytest.mark.parametrize(
    ("burnt", "context", "advice"),
    [
        (1e4, {}, "Use cudaEventBlockingSync to free the core."),
        (1e6, {}, "No clear gain from cudaEventBlockingSync."),
        (2e6, {}, "No clear gain from cudaEventBlockingSync."),
        (None, {}, "Not tried: cudaEventBlockingSync."),
        (1e4, {"device": "opencl:0"}, "CUDA has cudaEventBlockingSync."),
        (1e4, {"device_kind": "cpu"}, "Not a GPU; CUDA has cudaEventBlockingSync."),
    ],
)
def test_a_flag_is_advised_only_on_evidence_from_cuda(burnt, context, advice):
    spin = exact("wake/spin/1ms", **tail(2000), cpu_ns=1e6)
    block = exact("wake/block/1ms", **tail(5e4), **({"cpu_ns": burnt} if burnt else {}))
    assert answer("wake", spin, block, **context).advice == advice


def test_wake_ups_within_the_error_of_the_clocks_do_not_differ():
    def sentence(error):
        ways = {"wake/spin/20us": 2000, "wake/block/20us": 5000}
        cases = (exact(name, p50_ns=ns, clock_error_ns=error) for name, ns in ways.items())
        return answer("wake", *cases).sentence

    plain = "After 20 µs of work, spinning wakes in 2.00 µs, blocking in 5.00 µs"
    assert sentence(100) == f"{plain}."
    assert sentence(2000) == f"{plain}: no clear difference."


def test_a_difference_that_rests_on_one_sample_says_so():
    once = answer("create", *(replace(c, samples=c.samples[:1]) for c in pool(20, 200)))
    assert once.sentence.endswith(" (one sample).")
    assert once.brief == "10.0\N{MULTIPLICATION SIGN} (one sample)"


def test_a_star_is_the_largest_variant_that_was_measured():
    scans = [exact(f"poll/scan/{n}", 3 * n) for n in (128, 16)]
    skipped = Case("poll/scan/1024", skip="no")
    assert answer("poll", *scans, skipped).sentence == "A scan of 128 complete events takes 384 ns."


@pytest.mark.parametrize(
    ("speedups", "sentence"),
    [
        ([0.5, 1.5, 0.9, 1.8], "pays from tasks of 100 µs."),
        ([0.5, 1.02, 1.5, 1.8], "pays from tasks of 20 µs."),
        ([1.2, 1.5, 1.7, 1.8], "pays from tasks of 1 µs, the shortest tried."),
        ([0.5, 1.5, 1.5, 1.0], "does not clearly pay for tasks of 100 µs."),
    ],
)
def test_a_second_stream_pays_from_where_it_keeps_paying(speedups, sentence):
    lengths = zip(("1us", "5us", "20us", "100us"), speedups, strict=True)
    cases = (exact(f"dependency/second_stream/{at}", speedup=x) for at, x in lengths)
    assert answer("dependency", *cases).sentence == f"A second stream {sentence}"


@pytest.mark.parametrize(
    ("overlaps", "sentence"),
    [
        ([1, 2, 4], "4 with 4 streams, the most tried."),
        ([1, 1.98, 2], "1.98 with 2 streams, and not clearly more with up to 4."),
        ([1, 0.9, 0.5], "1 with 1 stream, and not clearly more with up to 4."),
    ],
)
def test_overlap_is_given_where_it_levels_off(overlaps, sentence):
    cases = (exact(f"overlap/streams/{2**i}", overlap=x) for i, x in enumerate(overlaps))
    assert answer("overlap", *cases).sentence == f"The overlap is {sentence}"


def test_a_noisy_peak_does_not_hide_a_clear_gain():
    overlaps = {1: [1, 1, 1], 2: [1, 1.9, 2], 4: [1.6, 1.6, 1.6]}
    values = {f"overlap/streams/{streams}": summarize(x) for streams, x in overlaps.items()}
    assert plateau(sweep(values, "overlap/streams")).at == 2


def test_the_maximum_comes_from_the_samples_that_have_a_p99():
    short, long = Sample(1, counters={"max_ns": 2}), Sample(1, counters={"max_ns": 9, "p99_ns": 5})
    assert counted(Case("a", (short, short, long)), "max_ns") == [9]
    assert counted(Case("a", (short, short)), "max_ns") == [2, 2]


def test_the_calls_that_block_are_named():
    def sentence(**calls):
        cases = (exact(f"launch/while_busy/{call}", blocks=n) for call, n in calls.items())
        return answer("launch", *cases).sentence

    assert sentence(copy=0, free=1) == "1 of 2 calls blocks behind a busy stream: free."
    assert sentence(copy=0, free=0) == "None of 2 calls blocks behind a busy stream."


def test_a_layer_adds_only_what_stands_out():
    cases = (
        exact("layer/query/driver", 70, runtime_adds_ns=20),
        exact("layer/query/runtime", 90, concrete_adds_ns=0),
        exact("layer/query/torch_cuda", 400),
    )
    assert answer("layer", *cases).sentence == (
        "A query takes 70.0 ns through the driver API; the runtime API adds 20.0 ns, our concrete "
        "type nothing clear. From Python, a query takes 400 ns by torch.cuda."
    )


@pytest.mark.parametrize("gone", [{"skip": "no"}, {"errors": ("boom",)}])
def test_a_sentence_without_its_cases_is_left_out(gone, capsys):
    pooled, fresh = pool(20, 200)
    shown = subjects([result([pooled, Case(fresh.name, **gone)])])
    print_summary(shown)
    assert "pool events" not in capsys.readouterr().out
    assert not any("pooled" in row[0].text for row in run_tables.glance(shown).rows)


def test_the_whole_catalogue_is_answered_and_drawn(tmp_path):
    whole = catalogue(checks=[Check("a", "device", "pass")])
    shown = subjects([whole])
    answers = [question.answer(shown[0]) for question in QUESTIONS]
    assert all(each.is_known and each.brief != "n/a" for each in answers)
    assert not any("reverse" in each.sentence or "Not tried" in each.advice for each in answers)

    page = write_report(shown, tmp_path).read_text()
    declared = {chart.name for family in FAMILIES for chart in family.charts}
    assert {svg.stem for svg in tmp_path.glob("*.svg")} == declared | {"timing-error"}
    assert "leave out" not in page
    assert len(page) < 1_000_000
    wake = words(tmp_path / "wake.svg")
    assert all(word in wake for word in ("p50", "p99", "max", "CPU time", "host_function/20ms"))
    assert "A launch blocks after 1,021 others" in words(tmp_path / "overlap-queue.svg")


@pytest.mark.parametrize("seed", range(20))
def test_any_part_of_the_catalogue_has_its_answers_and_a_place_in_a_figure(seed):
    draw = random.Random(seed)

    def part(whole):
        share = draw.random()
        kept = {name: case for name, case in whole.cases.items() if draw.random() < share}
        bare = {name: replace(case, counters=()) for name, case in kept.items() if seed % 2}
        return replace(whole, cases=kept | dict(list(bare.items())[::5]))

    shown = subjects([part(catalogue()), part(catalogue("host:0"))])
    sentences = [question.answer(subject).sentence for question in QUESTIONS for subject in shown]
    assert not any(mark in sentence for sentence in sentences for mark in ("{", "n/a", "None."))
    drawn = [case for panel in charts.panels(shown, FAMILIES) for case in panel.cases]
    curves = {r.case for s in shown for curve in s.curves.values() for r in curve.readings}
    assert sorted(drawn) == sorted({name for s in shown for name in s.times} - curves)


@pytest.mark.filterwarnings("error")
def test_scraps_of_families_draw_beside_a_device_that_did_not_start(tmp_path):
    scraps = [
        exact("poll/one_event/2threads"),
        exact("wake/block/20ms", p50_ns=0, cpu_ns=0),
        exact("overlap/streams/4"),
        exact("dependency/second_stream/1us", speedup=0),
    ]
    lost = result([], device="opencl:0", incomplete="no platform")
    write_report(subjects([result(scraps), lost]), tmp_path)
    titles = {svg.stem: words(svg) for svg in tmp_path.glob("*.svg")}
    assert set(titles) == {"poll-threads", "wake", "overlap", "dependency-second-stream"}
    assert "On host:0: poll/one_event/2threads takes 1.00 µs" in titles["poll-threads"]


def test_a_device_keeps_its_colour_from_report_to_report(tmp_path):
    def shown(*devices):
        return subjects([result([exact("a/b")], device=device) for device in devices])

    many = shown("toy:0", "cuda:0", "cuda:1", "example:0", "opencl:0", "immediate:0", "host:0")
    colours = {subject.label: subject.colour for subject in many}
    assert len(set(colours.values())) == len(many)
    two = shown("host:0", "cuda:0")
    assert [subject.colour for subject in two] == [colours["host:0"], colours["cuda:0"]]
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
    table = rule_tables.matrix(subjects(results))
    assert [row[0].text for row in table.rows] == ["broken", "unsure", "lacked", "seen", "same"]
    assert table.caption.startswith("The devices differ on 2 of 5 rules.")
    skip = table.rows[2][-1]
    assert (skip.text, skip.detail, skip.hint) == ("skip", "", "why")
