"""Checks the text, tables and plots of reports that are made from known measurements."""

import json

import pytest
from invented_results import case, error_cases, result, suite
from plot_texts import words
from typer.testing import CliRunner

from streamgauge.analysis.statistics.summary import Summary, summarize
from streamgauge.cli import app
from streamgauge.render.formats import Format
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.report import findings, key_costs, notices, rules, status, tables
from streamgauge.render.report.device import measured_devices
from streamgauge.render.report.families import FAMILIES
from streamgauge.render.report.output import summary, write_report
from streamgauge.render.report.plots import layout
from streamgauge.results import references
from streamgauge.results.google_benchmark import to_result
from streamgauge.results.model import Case, Check, Counter, Sample


def one(*cases, **more):
    return measured_devices([result(cases, **more)])[0]


def test_the_range_excludes_the_lowest_and_highest_tenth():
    assert summarize([3, 1, 2]) == Summary(2, 1, 3, 3)
    assert summarize([1000, *range(1, 10)]) == Summary(5.5, 2, 9, 10)
    assert summarize([90, 100, 120]).spread == 0.15
    assert summarize([5]).spread is None
    assert summarize([0, 0]).spread is None


@pytest.mark.parametrize(
    ("device", "runtime", "headline"),
    [
        (
            "pass",
            "skip",
            "No verdict on host:0: there is no reference for its speed; 1 rule passed",
        ),
        ("pass", "fail", "Problem on host:0: 1 rule failed"),
        ("inconclusive", "pass", "; 1 rule is inconclusive"),
        ("skip", "observed", "; no rule was checked"),
    ],
)
def test_the_headline_gives_the_outcome_of_the_rules(device, runtime, headline):
    checks = [Check("d", "device", device), Check("r", "runtime", runtime)]
    assert status.headline([one(checks=checks)]).endswith(headline)


def test_the_headline_of_several_devices_names_the_worst():
    failed = result([], [Check("r", "device", "fail")], device="cuda:1")
    shown = measured_devices([suite(device="cuda:0"), failed, suite()])
    assert status.headline(shown) == "Problem on 1 of 3 devices: cuda:1"


def test_the_key_costs_have_their_calls_and_references():
    slow = one(
        case("timing/record/untimed", 4640),
        Case("query/stream/idle", skip="no gates"),
        device="cuda:0",
        device_name="NVIDIA H200",
    )
    assert [[cell.text for cell in row] for row in key_costs.table([slow]).rows] == [
        ["Query an idle stream", "cudaStreamQuery", "skipped", "", ""],
        [
            "Record an untimed event",
            "cudaEventRecord",
            "4.64 µs",
            "464 ns",
            "10.0\N{MULTIPLICATION SIGN}",
        ],
    ]


def test_advice_names_the_change_and_its_gain():
    shown = measured_devices([suite(device="cuda:0"), suite(2, device="cuda:1"), suite()])
    assert key_costs.ranked_changes(shown)[1] == (
        "Create events with cudaEventDisableTiming: saves 2.30 µs to 4.60 µs per record "
        "(cuda:0, cuda:1)."
    )


def test_a_family_with_many_variants_does_not_hide_the_other_findings():
    def run(factor):
        return result([*(case(f"many/{n}", factor**2) for n in range(30)), case("one/b", factor)])

    problems, _ = findings.blocks(measured_devices([run(5)], [run(1)]))
    named = [line.partition(" takes")[0] for line in problems.lines if " takes" in line]
    assert named == ["many/0", "one/b"]


def test_a_yes_or_no_counter_is_shown_in_words():
    blocks = Case(
        "a/b", (Sample(1, counters={"blocks": 0}),), counters=(Counter("blocks", "bool", "lower"),)
    )
    assert tables.cases([one(blocks)]).rows[0][-1].text == "blocks: no"


def test_the_date_of_an_old_google_benchmark_file_is_shown_whole():
    assert "12:19" in " ".join(one(date="12/01/19 12:19:38").origin)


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
        ("mps", "off", "on", "shared through MPS"),
        ("persistence_mode", "on", "off", "Persistence mode was off"),
        ("display_watchdog", "off", "on", "drives a display"),
        ("confidential_computing", "off", "on", "Confidential computing was on"),
        ("repetition", "process", None, "understate"),
    ],
)
def test_settings_that_affect_measurements_cause_a_warning(key, fine, bad, caution):
    def cautions(value):
        return notices.cautions([one(case("a/b", 1), device_kind="gpu", **{key: value})])

    assert cautions(fine) == []
    assert caution in cautions(bad)[0]


def test_a_problem_that_only_a_later_process_saw_is_a_finding():
    first = {"gpu_throttle_reasons": "idle", "gpu_other_processes": "0"}
    later = [{}, {"gpu_throttle_reasons": "idle, power cap"}, 7, {"gpu_other_processes": "1"}]
    result = to_result({"context": first, "processes": later, "benchmarks": []}, "a.json")
    _, doubts = findings.blocks(measured_devices([result]))
    assert [line.partition(".")[0] for line in doubts.lines] == [
        "The GPU was throttled (power cap)",
        "Other processes were using the GPU",
    ]


def test_results_of_the_same_device_get_distinct_labels():
    machines = [result([], host_name="a"), result([], host_name="b"), result([], device="cuda:0")]
    assert [s.label for s in measured_devices(machines)] == ["host:0 [a]", "host:0 [b]", "cuda:0"]
    assert [s.label for s in measured_devices([result([])] * 2)] == [
        "host:0 [file 1]",
        "host:0 [file 2]",
    ]


@pytest.mark.parametrize("devices", [1, 2])
def test_each_page_and_each_saved_plot_says_once_that_it_is_not_a_gpu(tmp_path, devices):
    results = [suite(), suite(3, device="cuda:0", device_kind="gpu")][:devices]
    page = write_report(measured_devices(results), tmp_path).read_text()
    plots = [words(svg) for svg in tmp_path.glob("*.svg")]
    assert len(plots) == len(list(tmp_path.glob("*.png"))) == page.count("<img") >= 3
    terminal = Format.text.render(summary(measured_devices(results)))
    for text in page, terminal, (tmp_path / "report.md").read_text(), *plots:
        assert text.lower().count("not a gpu") == 1


def test_what_the_devices_share_is_said_once():
    runs = [
        result([case("a/b", 1)], device=f"cuda:{n}", device_name="H9", driver_version=driver)
        for n, driver in enumerate(["550", "560"])
    ]
    first, second, shared = Format.text.render(summary(measured_devices(runs))).splitlines()[:3]
    assert first.endswith("driver 550")
    assert second.endswith("driver 560")
    assert "H9 " in shared
    assert "H9" not in first + second


def test_the_reference_run_has_no_ratio_to_a_range_that_includes_it(tmp_path):
    write_report(measured_devices([references.built_in("NVIDIA H200")]), tmp_path)
    text = (tmp_path / "report.md").read_text()
    assert "| Reference |" in text
    assert "| Ratio |" not in text


def test_a_gpu_is_not_called_a_cpu(tmp_path):
    gpu = one(case("a/b", 1), case("a/c", 2), device="cuda:0", device_kind="gpu")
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
        case("zero/b", 0),
        case("wide/a", 1e-320),
        case("wide/b", 1e308),
        case("tiny/a", 1e-320),
        case("tiny/b", 2e-320),
    ]
    errors = error_cases("gated", {1e-320: 1e300, 1e300: 0, 0: 1})
    write_report([one(*times, *errors)], tmp_path)
    drawn = {svg.stem for svg in tmp_path.glob("*.svg")}
    assert drawn == {"zero", "wide", "tiny", "timing-error"}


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
