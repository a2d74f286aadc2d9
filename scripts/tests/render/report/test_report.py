"""Checks the text, tables and plots of reports that are made from known measurements."""

import json
from xml.etree import ElementTree

import pytest
from invented_results import case, error_cases, result, suite
from typer.testing import CliRunner

from streamgauge.analysis.statistics.summary import Summary, summarize
from streamgauge.cli import app
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.report import notices, rules, tables
from streamgauge.render.report.device import measured_devices
from streamgauge.render.report.families import FAMILIES, QUESTIONS, timing, wait
from streamgauge.render.report.output import write_report
from streamgauge.render.report.plots import layout
from streamgauge.results.google_benchmark import to_result
from streamgauge.results.model import Case, Check, Sample


def one(*cases, **more):
    return measured_devices([result(cases, **more)])[0]


def words(svg):
    texts = ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")
    return " ".join("".join(text.itertext()) for text in texts)


def test_the_range_excludes_the_lowest_and_highest_tenth():
    assert summarize([3, 1, 2]) == Summary(2, 1, 3, 3)
    assert summarize([1000, *range(1, 10)]) == Summary(5.5, 2, 9, 10)
    assert summarize([90, 100, 120]).spread == 0.15
    assert summarize([5]).spread is None
    assert summarize([0, 0]).spread is None


def test_the_answers_contain_the_measured_values():
    (device,) = measured_devices([suite()])
    assert [sentence for q in QUESTIONS if (sentence := q.answer(device).text)] == [
        "Unknown: the checks were not run.",
        "A query takes 1.20 ns on an idle stream and 1.40 ns on a busy stream.",
        "Recording takes 200 ns for an untimed event and 2.50 µs for a timed event.",
        "Recording a timed event is 2.30 µs slower than recording an untimed one.",
        "It is 20.0 µs with events behind a gate.",
        "Enqueuing a wait takes 260 ns for a pending event.",
        "A launch that waits for another stream (3.00 µs) is 2.00 µs slower than one that does not "
        "(1.00 µs). A hop through the host takes 9.00 µs.",
        "Launching an empty task and synchronizing the stream takes 6.20 µs.",
    ]


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ({1000: 10, 5000: 500, 20_000: 500}, "It is 20.0 µs with events behind a gate."),
        ({1000: -500, 5000: -250}, "It is 5.00 µs with events behind a gate."),
        ({1000: 0, 5000: 0}, "It is 1.00 µs (the shortest tested) with events behind a gate."),
        ({1000: 0, 5000: -1000}, "With events behind a gate, even 5.00 µs has an error of 20%."),
    ],
)
def test_the_shortest_duration_requires_all_longer_ones_to_be_accurate(errors, expected):
    assert timing.QUESTIONS[2].answer(one(*error_cases("gated", errors))).text == expected


@pytest.mark.parametrize(
    ("hop", "phrase"),
    [
        ([case("wait/hop", 101)], "(101 ns) is not clearly slower than"),
        ([case("wait/hop", 80)], "(80.0 ns) is 20.0 ns faster than"),
        ([Case("wait/hop", skip="no gates")], "Unknown: wait/hop was skipped (no gates)."),
        ([Case("wait/hop", errors=("boom",))], "Unknown: wait/hop failed."),
        ([], "Unknown: wait/hop was not measured."),
    ],
)
def test_an_answer_claims_no_more_than_the_data(hop, phrase):
    device = one(case("wait/same_stream", 100), *hop)
    assert phrase in wait.QUESTIONS[1].answer(device).text


@pytest.mark.parametrize(
    ("device", "runtime", "sentence"),
    [
        ("pass", "skip", "Yes. Device rules: 1 passed. Runtime rules: 1 skipped."),
        ("pass", "fail", "No: r failed. Device rules: 1 passed. Runtime rules: 1 failed."),
        ("inconclusive", "pass", "None failed, but some were inconclusive. Device rules: 1 incon"),
        ("skip", "observed", "Unknown: no rule passed or failed."),
    ],
)
def test_device_and_runtime_rules_are_counted_separately(device, runtime, sentence):
    checks = [Check("d", "device", device), Check("r", "runtime", runtime)]
    assert rules.QUESTION.answer(one(checks=checks)).text.startswith(sentence)


def test_failed_rules_come_first_and_in_full(tmp_path):
    checks = [Check("a", "device", "pass"), Check("b", "device", "fail", "gate <A>\nnot pending")]
    page = write_report([one(checks=checks)], tmp_path).read_text()
    assert "<pre>gate &lt;A&gt;\nnot pending</pre>" in page
    assert [row[0].text for row in rules.matrix([one(checks=checks)]).rows] == ["b", "a"]


def test_scattered_samples_get_a_range_and_a_warning():
    device = one(Case("a/b", (Sample(500), Sample(600), Sample(18_000))))
    (row,) = tables.cases([device]).rows
    assert [cell.text for cell in row] == ["a/b", "600 ns", "noisy", "500 ns to 18.0 µs"]
    assert "a/b vary widely" in notices.cautions([device])[0]


@pytest.mark.parametrize(
    ("key", "fine", "bad", "caution"),
    [
        ("gpu_throttle_reasons", "idle", "power cap", "throttled (power cap)"),
        ("gpu_other_processes", "0", "2", "other processes"),
        ("mps", "off", "on", "shared through MPS"),
        ("persistence_mode", "on", "off", "persistence mode was off"),
        ("display_watchdog", "off", "on", "drives a display"),
        ("confidential_computing", "off", "on", "confidential computing was on"),
        ("CUDA_LAUNCH_BLOCKING", "unset", "1", "every launch wait"),
        ("build_type", "Release", "Debug", "Debug build"),
        ("repetition", "process", None, "understate"),
    ],
)
def test_conditions_that_distort_measurements_cause_a_warning(key, fine, bad, caution):
    def cautions(value):
        return notices.cautions([one(case("a/b", 1), device_kind="gpu", **{key: value})])

    assert cautions(fine) == []
    assert caution in cautions(bad)[0]


def test_a_problem_that_only_a_later_process_saw_causes_a_warning():
    first = {"gpu_throttle_reasons": "idle", "gpu_other_processes": "0"}
    later = [{}, {"gpu_throttle_reasons": "idle, power cap"}, 7, {"gpu_other_processes": "1"}]
    result = to_result({"context": first, "processes": later, "benchmarks": []}, "a.json")
    assert notices.cautions(measured_devices([result])) == [
        "a.json: the GPU was throttled (power cap).",
        "a.json: other processes were using the GPU.",
    ]


def test_results_of_the_same_device_get_distinct_labels():
    machines = [result([], host_name="a"), result([], host_name="b"), result([], device="cuda:0")]
    assert [s.label for s in measured_devices(machines)] == ["host:0 [a]", "host:0 [b]", "cuda:0"]
    assert [s.label for s in measured_devices([result([])] * 2)] == [
        "host:0 [file 1]",
        "host:0 [file 2]",
    ]


@pytest.mark.parametrize("devices", [1, 2])
def test_every_plot_and_table_marks_a_cpu_back_end(tmp_path, devices):
    results = [suite(), suite(3, device="cuda:0", device_kind="gpu")][:devices]
    page = write_report(measured_devices(results), tmp_path).read_text()
    plots = {svg.stem: words(svg) for svg in tmp_path.glob("*.svg")}
    assert len(plots) == len(list(tmp_path.glob("*.png"))) == page.count("<img") == 5
    assert all(CPU_NOTE in text for text in plots.values())
    captions = [table.partition("<table>")[0] for table in page.split('<div class="table"')[1:]]
    assert [CPU_NOTE in caption for caption in captions] == [True] * (devices + 1)
    assert CPU_NOTE in (tmp_path / "report.md").read_text()
    assert "What does a wait cost?" in page.partition('id="family-wait"')[2].partition("<img")[0]
    if devices == 1:
        assert "Recording a timed event is 2.30 µs slower than" in plots["timing"]
        assert (
            "20.0 µs or more is timed within 5% with events behind a gate" in plots["timing-error"]
        )
    else:
        assert (
            "20.0 µs or more is timed within 5% with events behind a gate on host:0"
            in plots["timing-error-gated"]
        )
        assert "3.00\N{MULTIPLICATION SIGN} as long on cuda:0 as on host:0" in plots["sync"]


def test_a_gpu_is_not_called_a_cpu(tmp_path):
    gpu = one(case("a/b", 1), device="cuda:0", device_kind="gpu")
    assert CPU_NOTE not in write_report([gpu], tmp_path).read_text() + words(tmp_path / "a.svg")


def test_different_revisions_are_not_compared(tmp_path):
    shown = measured_devices([result([case("a/b", 10**n, revision=n)]) for n in (1, 2)])
    assert notices.cautions(shown) == [
        "Do not compare a/b across these files: the case revisions differ."
    ]
    write_report(shown, tmp_path)
    assert "as long" not in words(tmp_path / "a.svg")


@pytest.mark.parametrize("name", ["f/{}", "f{}/x", "f{}"])
def test_five_hundred_cases_make_few_and_short_plots(name):
    panels = layout.panels([one(*(case(name.format(n), n) for n in range(500)))], FAMILIES)
    assert len({panel.name for panel in panels}) == len(panels) == 16
    assert {len(panel.cases) for panel in panels} == {24}


@pytest.mark.filterwarnings("error")
def test_extreme_values_can_be_plotted(tmp_path):
    times = [
        case("zero/a", 0),
        case("wide/a", 1e-320),
        case("wide/b", 1e308),
        case("tiny/a", 1e-320),
    ]
    errors = error_cases("gated", {1e-320: 1e300, 1e300: 0, 0: 1})
    write_report([one(*times, *errors)], tmp_path)
    drawn = {svg.stem for svg in tmp_path.glob("*.svg")}
    assert drawn == {"zero", "wide", "tiny", "timing", "timing-error"}


def test_markdown_fits_a_comment(tmp_path):
    write_report([one(*(Case(f"{'<a>' * 60}{n}", skip="no") for n in range(500)))], tmp_path)
    markdown = (tmp_path / "report.md").read_text()
    assert 40_000 < len(markdown) < 65_536
    assert "index.html has them all" in markdown


def test_case_names_are_escaped_in_every_format(tmp_path):
    names = ["../../x/$\\bad{$", "../../x/<script>alert(1)</script>", "../../x/a|b\x1b漢"]
    rows = [{"name": name, "real_time": 1, "time_unit": "us"} for name in names]
    (tmp_path / "in.json").write_text(json.dumps({"benchmarks": rows}))
    out = tmp_path / "deep/down/out"
    done = CliRunner().invoke(app, ["report", str(tmp_path / "in.json"), f"--output={out}"])
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (0, str(out / "index.html"))
    assert {path.parent for path in tmp_path.rglob("*.svg")} == {out}
    assert "$\\bad{$" in words(out / "unnamed.svg")
    page = (out / "index.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>alert" not in page
    assert "a|b\\x1b漢" in page
    assert "streams and events" not in page.lower()
    assert "its uncertainty is unknown" in page
    assert "a\\|b" in (out / "report.md").read_text()


@pytest.mark.parametrize(("count", "message"), [(1, "cannot be read"), (9, "at most 8 devices")])
def test_bad_input_gives_a_one_line_error(tmp_path, count, message):
    files = [str(tmp_path / "absent.json")] * count
    done = CliRunner().invoke(app, ["report", *files, f"--output={tmp_path / 'out'}"])
    assert (done.exit_code, done.output.count("\n")) == (2, 1)
    assert message in done.output
    assert not (tmp_path / "out").exists()
