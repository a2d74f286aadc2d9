"""A comparison says what was measured and what changed, to a reader who has nothing else."""

import base64
import html
import re

import pytest
from other_tools import nvbench, state, write
from result_documents import processes, row, run

from streamgauge.analysis.compare.conclusion import conclude
from streamgauge.analysis.compare.groups import family_geomean, groups
from streamgauge.analysis.compare.stored import compare
from streamgauge.render.compare import plot
from streamgauge.render.compare.distributions import Axis
from streamgauge.render.compare.output import build
from streamgauge.render.formats import Format
from streamgauge.render.formats import html as html_format
from streamgauge.render.formats.folder import write_folder
from streamgauge.results.sides import load_sides

X = "\N{MULTIPLICATION SIGN}"
OURS = {"streamgauge_format": "1", "executable": "streamgauge-bench"}
GPU = OURS | {"device": "cuda:0", "device_kind": "gpu", "device_name": "Model A"}
CPU = OURS | {"device": "host:0", "device_kind": "cpu", "device_name": "Some CPU"}
QUERY = "query/event/pending"
VIEWS = ["text", "markdown", "html"]


def shown(found, view):
    """Returns the words that a reader sees."""
    document = build(found, conclude(found))
    if view == "html":
        page = html_format.render(document)
        page = re.sub(r"<(head|style|script)>.*?</\1>|<wbr>|</?span>", "", page, flags=re.S)
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())
    return " ".join(re.sub(r"\\|\*\*", "", Format(view).render(document)).split())


def changed(factors, base=GPU, new=None, top=None):
    before = run(*(processes(name, 100) for name in factors), top=top, **base)
    after = run(*(processes(name, 100 * f) for name, f in factors.items()), top=top, **new or base)
    return compare([before], [after])


def upgrade(factors, **more):
    base = GPU | {"driver_version": "570.1", "date": "2026-03-01T10:00:00+00:00"}
    new = GPU | {"driver_version": "580.2", "date": "2026-04-02T11:30:00+00:00"}
    top = {"cases": [{"name": QUERY, "description": "Host time of a query."}]}
    return changed(factors, base, new | more, top)


@pytest.fixture
def narrow(monkeypatch):
    """Returns a function that gives the lines of a comparison in a terminal of 80 columns."""
    for name, value in {"COLUMNS": "80", "FORCE_COLOR": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)

    def lines(found):
        text = Format.text.render(build(found, conclude(found)))
        return re.sub(r"\x1b\[[\d;]*m", "", text).splitlines()

    return lines


@pytest.mark.parametrize("view", VIEWS)
def test_it_names_the_hardware_the_drivers_the_dates_and_the_change(view):
    text = shown(upgrade({QUERY: 2, "sync/round_trip": 1}), view)
    headline = f"On Model A, from driver 570.1 to 580.2: event queries are 2.00{X} slower"
    assert text.count(headline) == 1
    assert view == "text" or text.lstrip("# ").startswith(headline)
    assert "Hardware: Model A as cuda:0" in text
    assert "(driver 570.1; measured 2026-03-01 10:00;" in text
    assert "(driver 580.2; measured 2026-04-02 11:30;" in text
    assert "driver_version" not in text
    assert "not the only difference" not in text


def test_hardware_that_both_sides_share_is_named_once():
    machine = {"cpu_model": "Some CPU", "num_cpus": 8}
    text = shown(changed({QUERY: 2}, GPU | machine, GPU | machine | {"device_name": "B"}), "text")
    assert text.startswith("Hardware: Some CPU, 8 CPUs Base: base (Model A as cuda:0;")
    assert text.count("Some CPU") == 1
    assert "From Model A to B: " in text


def test_the_driver_is_not_blamed_if_something_else_changed_too():
    text = shown(upgrade({QUERY: 2}, kernel="6.8"), "text")
    assert "The driver is not the only difference. The sides also differ in kernel." in text
    assert "kernel: not recorded → 6.8" in text


@pytest.mark.parametrize("view", ["markdown", "html"])
def test_a_changed_case_has_its_description_calls_distributions_and_command(view):
    text = shown(upgrade({QUERY: 2, "sync/round_trip": 1}), view)
    card = text.partition("Changed cases")[2].partition("Overview")[0].replace(": ", " ")
    for part in (
        "Measures Host time of a query.",
        "API calls cudaEventQuery",
        "Base 100 ns, 10 samples from 99.0 ns to 101 ns",
        "New 200 ns, 10 samples from 198 ns to 202 ns",
        f"streamgauge run --no-check --device=cuda:0 --filter '^({QUERY})$' --output NEW_FOLDER",
    ):
        assert part in card
    assert "round_trip" not in card


@pytest.mark.parametrize(
    ("base", "new", "calls"),
    [
        (CPU, CPU, "Event::query"),
        (CPU, GPU, "Event::query"),
        (GPU | {"executable": "my_bench"}, None, None),
        ({"device_name": "Model A"}, None, None),
    ],
    ids=["host", "host and cuda", "own cases", "another suite"],
)
def test_cuda_calls_are_named_only_for_the_built_in_cases_on_cuda(base, new, calls):
    text = shown(changed({QUERY: 2}, base, new), "html")
    assert "cudaEventQuery" not in text
    assert f"API calls {calls}" in text if calls else "API calls" not in text


def test_a_family_with_many_variants_counts_once():
    factors = {f"sweep/{n}": 3 for n in range(60)} | {"copy": 1.5, "sort": 1.3, "scan": 1}
    found = changed(factors, {})
    document = build(found, conclude(found))
    assert document.headline.endswith(
        f"sweep is up to 3.00{X} slower, copy is 1.50{X} slower, and 1 other case is 1.30{X} slower"
    )
    (table,) = next(s for s in document.sections_in("page") if s.title == "What changed").blocks
    assert [(cells[0].text, cells[2].text) for cells in table.rows] == [
        ("sweep", "60 of 60"),
        ("copy", "1 of 1"),
        ("sort", "1 of 1"),
    ]
    assert family_geomean(found) == pytest.approx((3 * 1.5 * 1.3) ** 0.25)
    assert f"sort: 1.30{X} slower." in shown(found, "markdown")
    drawn = plot.ratios(found, groups(found), "ratios", limit=20, named=True).svg.decode()
    assert "sort" in drawn
    assert drawn.count("sweep/") == 7


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("new", [CPU, GPU], ids=["both", "one side"])
def test_not_a_gpu_is_said_once(view, new):
    assert shown(changed({QUERY: 2, "wait/hop": 1}, CPU, new), view).count("not a GPU") == 1
    assert "not a GPU" not in shown(changed({QUERY: 2}), view)


def test_a_saved_plot_says_not_a_gpu_and_its_copy_in_the_page_does_not(tmp_path):
    found = changed({QUERY: 2}, CPU)
    page = write_folder(build(found, conclude(found)), tmp_path).read_text()
    (embedded,) = map(base64.b64decode, re.findall(r"svg\+xml;base64,([^\"]+)", page))
    assert (tmp_path / "ratios.svg").read_text().count("not a GPU") == 1
    assert b"not a GPU" not in embedded


@pytest.mark.parametrize("view", VIEWS)
def test_identical_counters_are_counted_and_not_listed(view):
    names = [f"case/{n}" for n in range(24)]
    top = {
        "cases": [{"name": n, "counters": [{"name": "misses", "better": "lower"}]} for n in names]
    }
    base, new = ([run([row(n, time, misses=7) for n in names], top=top)] for time in (100, 101))
    text = shown(compare(base, new), view)
    assert "Counters that are not listed: 24 identical on both sides." in text
    assert "misses" not in text


def test_a_failed_rule_keeps_the_lines_of_its_sequence(narrow):
    steps = [
        "It ran early.",
        "  1. a.launch()",
        "  2. b.wait(event)",
        "  3. " + "expect marks " * 9,
    ]
    tops = (
        {"checks": [{"id": "fifo", "subject": "device", "status": s, "detail": "\n".join(steps)}]}
        for s in ("pass", "fail")
    )
    found = compare(*([run(processes("a", 1), top=top)] for top in tops))
    lines = narrow(found)
    start = lines.index("fifo: pass → fail") + 1
    assert lines[start : start + 3] == [f"  {step}" for step in steps[:3]]
    assert max(map(len, lines)) <= 80
    assert "\n".join(steps[:3]) in html_format.render(build(found, conclude(found)))


@pytest.mark.parametrize("suffix", ["", "/with_a_very_long_variant_name"])
def test_nothing_breaks_in_the_middle_of_a_word_at_80_columns(narrow, suffix):
    names = [f"dependency/copy_to_compute/{n}{suffix}" for n in range(7)]
    found = upgrade(dict.fromkeys(names, 1.08), cpu_model="A processor with a long name " * 3)
    lines = narrow(found)
    assert max(map(len, lines)) <= 80
    assert set(names) <= set(" ".join(lines).split())
    assert " ".join(" ".join(lines).replace("\\", "").split()).endswith(
        " ".join(conclude(found).command.split())
    )


def test_four_devices_are_named_with_their_models_and_the_slow_one_is_identified(tmp_path):
    def side(name, slow):
        states = [
            state(cold=2e-3 if device == slow else 1e-3, device=device, axes={"N": n})
            for device in range(4)
            for n in (1, 2)
        ]
        return write(tmp_path / name, nvbench(("Model A", "Model B") * 2, copy=states))

    text = shown(compare(*load_sides(side("a.json", None), side("b.json", 2))), "html")
    assert text.startswith(f"On Model A and Model B: copy on cuda:2 looks up to 2.00{X} slower")
    assert "Model A as cuda:0 and cuda:2, Model B as cuda:1 and cuda:3" in text
    assert "driver not recorded" in text


def test_the_date_format_of_old_google_benchmark_is_read():
    text = shown(changed({"a": 1}, {"date": "12/01/19 12:19:38"}), "text")
    assert "measured 2019-12-01 12:19;" in text


def test_a_plot_keeps_the_parts_of_long_names_that_tell_them_apart():
    shared = ", ".join(f"some::very::long::Parameter{n}" for n in range(4))
    kinds = ("Pinned", "Pageable", "Managed")
    found = changed({f"BM_copy<{shared}, {kind}, {shared}>/8": 2 for kind in kinds}, {})
    names = plot.row_names(found.rows)
    assert all(kind in name and "BM_copy" in name for kind, name in zip(kinds, names, strict=True))
    assert max(len(line) for name in names for line in name.split("\n")) <= 40


def test_one_extreme_ratio_does_not_stretch_the_plot():
    found = changed({"a": 1.5, "b": 1, "c": 0.8, "empty": 1e-9}, {})
    drawn = plot.ratios(found, groups(found), "ratios", limit=None, named=True).svg.decode()
    assert f"1e-09{X}, off the scale" in drawn
    ticks = [float(tick) for tick in re.findall(rf"(?:>|-- )([\d.]+){X}(?:<| -->)", drawn)]
    assert 0.5 <= min(ticks) < 1 < max(ticks) <= 2


def test_one_extreme_sample_does_not_stretch_a_distribution():
    samples = [1e-7, *range(100, 130), 1e9]
    axis = Axis.covering([samples, range(200, 230)])
    assert axis.position(200) - axis.position(129) > 15
    assert axis.outside(samples) == 2


@pytest.mark.parametrize("value", [0, 1e-7, 100, 1e12])
def test_equal_samples_are_drawn_in_the_middle_of_an_axis_with_ticks(value):
    axis = Axis.covering([[value], [value]])
    assert (axis.position(value), bool(axis.ticks)) == (50, True)
