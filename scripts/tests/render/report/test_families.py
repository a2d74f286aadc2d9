"""The titles of each family's plots, and plots that accept missing cases."""

import base64
import json
import random
import re
from dataclasses import replace

import pytest
from built import ROOT, run
from invented_catalogue import catalogue, measured, tail
from invented_results import error_cases, result
from plot_texts import headings, words

from streamgauge.analysis.statistics.summary import counted, summarize
from streamgauge.render.report.device import measured_devices
from streamgauge.render.report.families import FAMILIES
from streamgauge.render.report.output import write_report
from streamgauge.render.report.plots import layout
from streamgauge.results.google_benchmark import to_result
from streamgauge.results.model import Axis, Case, Sample

CUDA = {"device": "cuda:0", "device_kind": "gpu"}
X = "\N{MULTIPLICATION SIGN}"
ONE_CASE = {"create-context", "overlap-queue"}  # Only a report on several devices has these plots.


def exact(name, ns=1000, **counters):
    return measured(name, ns, noise=0, **counters)


def sampled(name, *times):
    return Case(name, tuple(map(Sample, times)))


def heading(*devices):
    """Returns the title and the subtitle of the only plot. Each device is a list of cases."""
    results = [result(cases, **CUDA | {"device": f"cuda:{i}"}) for i, cases in enumerate(devices)]
    ((_, *found),) = headings(measured_devices(results))
    return found


def title(*cases):
    return heading(cases)[0]


def titles_and_cases(whole):
    found = headings(measured_devices([whole]))
    return {panel.name: (text, list(panel.cases)) for panel, text, _ in found}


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
    ("untimed", "timed", "ending"),
    [
        ([280, 291, 300], [1100, 1160, 1200], ""),
        ([128, 291, 438], [420, 1160, 1250], f": 3.99{X} apart, but too noisy to confirm"),
        ([291], [1160], ""),
        ([291], [295], ": less than 5% apart, but too few samples to confirm"),
        ([291], [350], ": 20% apart, but too few samples to confirm"),
        ([280, 291, 300], [280, 295, 300], ": less than 5% apart"),
        ([100, 291, 900], [280, 295, 300], ": less than 5% apart, but too noisy to confirm"),
        ([0, 0, 400], [280, 295, 300], " (too noisy to confirm)"),
    ],
)
def test_a_title_says_how_far_apart_two_values_are_if_it_cannot_confirm_it(untimed, timed, ending):
    name = "dependency/ping_pong/"
    text = title(sampled(f"{name}untimed", *untimed), sampled(f"{name}timed", *timed))
    assert text.partition(" with timed events")[1:] == (" with timed events", ending)


def test_a_plot_of_single_calls_labels_its_values_as_p50(tmp_path):
    cases = pool(20, 200)
    assert title(*cases) == "A pooled event takes 20.0 ns and a new one takes 200 ns (p50)"
    write_report(measured_devices([result(cases)]), tmp_path)
    for phrase in ("p50 20.0 ns, p99 40.0 ns", "Dots are p50"):
        assert phrase in words(tmp_path / "create.svg")


def test_wake_ups_within_the_error_of_the_clocks_are_not_confirmed():
    def sentence(error):
        ways = {"wake/spin/20us": 2000, "wake/block/20us": 5000}
        return title(*(exact(name, p50_ns=ns, clock_error_ns=error) for name, ns in ways.items()))

    plain = "After 20 µs of work, a thread wakes in 2.00 µs if it spins and in 5.00 µs if it blocks"
    assert sentence(100) == f"{plain} (p50)"
    assert sentence(2000) == f"{plain} (p50): 2.50{X} apart, but too noisy to confirm"


@pytest.mark.parametrize(
    ("cpu_ns", "opening", "crowd"),
    [
        ({"20us": 2e4, "1ms": 1e6}, "After 1 ms .* if it spins", "if they spin"),
        ({"20us": 2e4, "1ms": 1.2e5}, "After 20 µs .* if it spins", "with the default wait"),
        ({"1ms": 1.2e5}, "After 1 ms .* with the default wait", "with the default wait"),
    ],
)
def test_a_thread_that_went_to_sleep_is_not_said_to_spin(cpu_ns, opening, crowd):
    cases = [exact(f"wake/crowd/{method}", p50_ns=500) for method in ("spin", "block")]
    for length, ns in cpu_ns.items():
        cases += [exact(f"wake/{m}/{length}", p50_ns=500, cpu_ns=ns) for m in ("spin", "block")]
    (_, alone, note), (_, crowded, _) = headings(measured_devices([result(cases)]))
    assert re.match(opening, alone)
    assert crowd in crowded
    assert ("a wait of 1 ms uses 120 µs of CPU time" in note) == (cpu_ns["1ms"] < 1e6)


@pytest.mark.parametrize(
    ("percents", "expected"),
    [
        ([50, 9, 4, -4, 1, 1, 1, 0], "Work of 4 µs or more is timed within 5% with {}"),
        (
            [50, 4, 4, 3, 1, 1, 1, -7],
            "6 of 8 durations are timed within 5% with {}; the error is 7.0% at 128 µs",
        ),
        (
            [1, 1, 1, 1, 1, 1, 12, 1],
            "7 of 8 durations are timed within 5% with {}; the error is 12% at 64 µs",
        ),
        ([20] * 8, "0 of 8 durations are timed within 5% with {}; the error is 20% at 128 µs"),
    ],
)
def test_the_timing_error_counts_every_accurate_duration(percents, expected):
    errors = {1000 * 2**i: 10 * 2**i * percent for i, percent in enumerate(percents)}
    assert title(*error_cases("gated", errors)) == expected.format("events behind a gate")


def test_the_subtitle_gives_the_shortest_accurate_duration_of_the_other_methods():
    cases = error_cases("gated", {1000: 0, 9000: 0}) + error_cases(
        "host_clock", {1000: 99, 9000: 0}
    )
    assert heading(cases)[1].startswith("Timed within 5% with the host clock: 9 µs or more.")


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (
            [101, 99, 100],
            "The devices are less than 5% apart in each of these 3 a cases, "
            "but too few samples to confirm",
        ),
        (
            [120, 165, 130],
            f"cuda:1 takes 1.20{X} to 1.65{X} as long as cuda:0 in each of these 3 a cases "
            "(too few samples to confirm)",
        ),
        (
            [120, 300, 250],
            f"cuda:1 takes 1.20{X} to 3.00{X} as long as cuda:0 in each of these 3 a cases "
            "(too few samples to confirm in 1 of 3 cases)",
        ),
        (
            [120, 25, 100],
            f"Largest difference: a/y takes 4.00{X} as long on cuda:0 as on cuda:1",
        ),
    ],
)
def test_a_title_says_how_far_apart_the_devices_are(second, expected):
    devices = [
        [sampled(f"a/{n}", ns) for n, ns in zip("xyz", times, strict=True)]
        for times in ([100] * 3, second)
    ]
    assert heading(*devices)[0] == expected


def test_devices_that_cannot_be_compared_are_not_called_similar():
    revised = ([replace(sampled("a/x", 10**n), revision=n)] for n in (1, 2))
    assert "revisions of the cases differ" in heading(*revised)[0]
    assert "none of these cases in common" in heading([sampled("a/x", 1)], [sampled("a/y", 9)])[0]


def test_a_sweep_follows_the_declared_axes_and_not_the_names():
    def scan(label, value):
        axes = (Axis("events", value, "", label),)
        return replace(exact(f"poll/scan/{label}"), template="poll/scan/{events}", axes=axes)

    cases = [scan("many", 500), scan("few", 3), scan("none", 0), scan("some", "some")]
    (device,) = measured_devices([result(cases)])
    assert [point.at for point in device.sweep("poll/scan/{events}")] == [3, 500]
    assert (
        titles_and_cases(result(cases))["poll"][0] == "A scan of 500 complete events takes 1.00 µs"
    )
    plotted = [case for panel in layout.panels([device], FAMILIES) for case in panel.cases]
    assert sorted(plotted) == sorted(device.times)


def test_categorical_axes_do_not_change_the_titles_or_the_plots():
    def with_variant(case):
        family, variant, *rest = case.template.split("/")
        axes = (Axis("variant", variant, "", variant), *case.axes)
        return replace(case, template="/".join([family, "{variant}", *rest]), axes=axes)

    old = catalogue()
    new = replace(old, cases={name: with_variant(case) for name, case in old.cases.items()})
    assert titles_and_cases(new) == titles_and_cases(old)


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
        return titles_and_cases(to_result({"cases": cases, "benchmarks": rows}, "a.json"))

    plots = report(entries)
    declared = {plot.name for family in FAMILIES for plot in family.plots}
    only_with_cuda = {"flag"}
    assert declared - only_with_cuda - ONE_CASE <= plots.keys() <= declared
    # Files of release 0.1 have no templates, and must give the same report.
    assert report([entry | {"template": ""} for entry in entries]) == plots


@pytest.mark.parametrize(
    ("hops", "cost"),
    [([1900, 2000, 2100], "2.00 µs"), ([-50, 2000, 2100], "2.00 µs (too noisy to confirm)")],
)
def test_a_hop_between_busy_streams_says_if_it_could_be_free(hops, cost):
    samples = tuple(Sample(1, counters={"hop_ns": ns}) for ns in hops)
    crossed = replace(exact("dependency/crossed/untimed", hop_ns=0), samples=samples)
    text = title(crossed, exact("dependency/crossed/connections_1"))
    assert text == f"A hop between two busy streams adds {cost}"


def test_a_title_uses_the_largest_measured_case_of_a_sweep():
    scans = [exact(f"poll/scan/{n}", 3 * n) for n in (128, 16)]
    skipped = Case("poll/scan/1024", skip="no")
    assert title(*scans, skipped) == "A scan of 128 complete events takes 384 ns"


@pytest.mark.parametrize(
    ("speedups", "noise", "phrase"),
    [
        (
            [0.5, 1.5, 0.9, 1.8],
            0,
            "helps for tasks of 100 µs or longer, with a speedup of up to 1.8",
        ),
        (
            [0.5, 1.02, 1.5, 1.8],
            0,
            "helps for tasks of 20 µs or longer, with a speedup of up to 1.8",
        ),
        ([1.4, 1.8, 1.9, 1.98], 0.9, r"helps .* \(too noisy to confirm"),
        (
            [0.5, 1.6, 1.5, 1.0],
            0,
            "best speedup .* is 1.60, for tasks of 5 µs; for 100 µs, it is 1",
        ),
        ([0.2, 0.5, 0.7, 0.9], 0, "best speedup .* is 0.900, for tasks of 100 µs$"),
    ],
)
def test_the_speedup_of_a_second_stream_is_always_given(speedups, noise, phrase):
    lengths = zip(("1us", "5us", "20us", "100us"), speedups, strict=True)
    name = "dependency/second_stream/"
    cases = (measured(name + at, 1000, noise=noise, speedup=x) for at, x in lengths)
    assert re.search(phrase, title(*cases))


@pytest.mark.parametrize(
    ("overlaps", "sentence"),
    [
        ([1, 2, 4], "reaches 4 with 4 streams, the most that were tested"),
        ([1, 1.98, 2], "stays near 2 from 2 to 4 streams"),
        ([0.999, 0.9, 0.2], "peaks at 0.999 with 1 stream and falls to 0.200 with 4"),
        ([2, 1, 2], "peaks at 2 with 1 stream and falls to 1 with 2"),
    ],
)
def test_overlap_is_said_to_grow_level_off_or_fall(overlaps, sentence):
    cases = (exact(f"overlap/streams/{2**i}", overlap=x) for i, x in enumerate(overlaps))
    assert title(*cases) == f"The overlap {sentence}"


def test_the_maximum_comes_from_the_samples_that_have_a_p99():
    short, long = Sample(1, counters={"max_ns": 2}), Sample(1, counters={"max_ns": 9, "p99_ns": 5})
    assert counted(Case("a", (short, short, long)), "max_ns") == [9]
    assert counted(Case("a", (short, short)), "max_ns") == [2, 2]


def test_the_calls_that_block_are_named():
    def call(name, *blocks):
        samples = tuple(Sample(1, counters={"blocks": each}) for each in blocks)
        return replace(exact(f"launch/while_busy/{name}", blocks=0), samples=samples)

    def sentence(*blocks):
        return title(call("copy", 0), call("free", *blocks)).removeprefix("Of 2 calls tested, ")

    assert sentence(1, 1, 0) == "1 blocks while a stream is busy: free"
    assert sentence(0, 1, 0) == "1 blocks while a stream is busy: free (sometimes)"
    assert sentence(0, 0, 0) == "none blocks while a stream is busy"


def test_the_cost_of_each_native_layer_is_given_once():
    native = [exact("layer/query/driver", 70, runtime_adds_ns=20), exact("layer/query/runtime", 90)]
    steps = "In a query, the runtime API adds 20.0 ns"
    text, subtitle = heading(native)
    assert (text, steps in subtitle) == (steps, False)
    text, subtitle = heading([*native, exact("layer/query/torch_cuda", 400)])
    assert text == "A query takes 90.0 ns through the runtime API and 400 ns through torch.cuda"
    assert subtitle.startswith(steps)


@pytest.mark.parametrize("gone", [{"skip": "no"}, {"errors": ("boom",)}])
def test_a_title_without_its_cases_gives_the_extremes(gone):
    pooled, fresh = pool(20, 200)
    text = title(pooled, Case(fresh.name, **gone), exact("create/wait/fresh", **tail(90)))
    assert (
        text == "The create cases range from 20.0 ns (event/pooled) to 90.0 ns (wait/fresh) (p50)"
    )


@pytest.mark.parametrize("name", ["sync/round_trip", "poll/scan/16", "mine/a"])
def test_a_single_measurement_gets_no_plot(name):
    one = result([exact(name)])
    assert [len(layout.panels(measured_devices([one] * n), FAMILIES)) for n in (1, 2)] == [0, 1]


@pytest.mark.parametrize("name", ["sync/round_trip", "poll/scan/16"])
def test_a_single_case_gets_a_row_for_each_device(name, tmp_path):
    results = [result([exact(name, 100 * n)], device=f"cuda:{n}") for n in (1, 2, 3)]
    write_report(measured_devices(results), tmp_path)
    (svg,) = tmp_path.glob("*.svg")
    assert "cuda:1 cuda:2 cuda:3 100 ns 200 ns 300 ns" in words(svg)


def test_the_whole_catalogue_is_drawn(tmp_path):
    page = write_report(measured_devices([catalogue()]), tmp_path).read_text()
    plots = {svg.stem: words(svg) for svg in tmp_path.glob("*.svg")}
    declared = {plot.name for family in FAMILIES for plot in family.plots}
    assert plots.keys() == declared - ONE_CASE - {"sync"}  # The catalogue has one sync case.
    assert len(page) < 1_000_000
    assert not any(re.search(r"\bbool\b|\[\.\.\.\]|not a GPU", text) for text in plots.values())
    assert all(w in plots["wake"] for w in ("p50", "p99", "max", "CPU time", "host_function/20ms"))
    assert " ms, blocks" in plots["launch-while-busy"]
    assert "with one hardware queue and 3.4" in plots["dependency-connections"]
    assert "connections_32" in plots["dependency-crossed"]


@pytest.mark.parametrize("devices", [["host:0"], ["host:0", "cuda:0", "immediate:0"]])
def test_a_saved_plot_says_not_a_gpu_once_and_the_copy_in_the_page_does_not(devices, tmp_path):
    kinds = {device: "gpu" if device == "cuda:0" else "cpu" for device in devices}
    results = [result(pool(20, 200), device=name, device_kind=kind) for name, kind in kinds.items()]
    page = write_report(measured_devices(results), tmp_path).read_text()
    saved = words(tmp_path / "create.svg")
    note = "host:0, immediate:0: " * (len(devices) > 1) + "CPU threads, not a GPU."
    assert (saved.count(note), saved.count("not a GPU")) == (1, 1)
    (embedded,) = re.findall(r'svg\+xml;base64,([^"]*)', page)
    (tmp_path / "embedded.svg").write_bytes(base64.b64decode(embedded))
    assert words(tmp_path / "embedded.svg").split() == saved.replace(note, "").split()


@pytest.mark.parametrize("seed", range(20))
def test_any_subset_of_the_cases_is_plotted(seed):
    draw = random.Random(seed)

    def part(whole):
        share = draw.random()
        kept = {name: case for name, case in whole.cases.items() if draw.random() < share}
        bare = {name: replace(case, counters=()) for name, case in kept.items() if seed % 2}
        return replace(whole, cases=kept | dict(list(bare.items())[::5]))

    shown = measured_devices([part(catalogue()), part(catalogue("host:0"))])
    assert not any(re.search(r"\{|n/a|None", text) for _, text, _ in headings(shown))
    drawn = [case for panel in layout.panels(shown, FAMILIES) for case in panel.cases]
    assert len(drawn) == len(set(drawn))
    # Only a case that would be alone in its plot is left out, and two devices never make it alone.
    left_out = {name for device in shown for name in device.times} - set(drawn)
    assert not left_out & shown[0].times.keys() & shown[1].times.keys()
    assert len(left_out) <= sum(len(family.plots) for family in FAMILIES)


@pytest.mark.filterwarnings("error")
def test_partial_families_are_plotted_next_to_a_device_that_did_not_start(tmp_path):
    partial = [
        *(exact(f"poll/one_event/{n}threads", 500 * n) for n in (1, 2)),
        *(exact(f"wake/block/{length}", p50_ns=0, cpu_ns=0) for length in ("1ms", "20ms")),
        *(exact(f"overlap/streams/{n}") for n in (2, 4)),
        *(exact(f"dependency/second_stream/{n}us", speedup=0) for n in (1, 2)),
    ]
    lost = result([], device="opencl:0", incomplete="no platform")
    write_report(measured_devices([result(partial), lost]), tmp_path)
    titles = {svg.stem: words(svg) for svg in tmp_path.glob("*.svg")}
    assert set(titles) == {"poll-threads", "wake", "overlap-streams", "dependency-second-stream"}
    assert "On host:0: The poll cases range from 500 ns" in titles["poll-threads"]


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
