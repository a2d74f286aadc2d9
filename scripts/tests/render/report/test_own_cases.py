"""The curves, labels, descriptions and throughput of cases that streamgauge does not know."""

import re
from dataclasses import replace

import pytest
from invented_histories import invoke
from invented_results import case
from matplotlib.figure import Figure
from plot_texts import headings, words
from result_documents import processes, row, run, text

from streamgauge.analysis.report.curves import curve_sets
from streamgauge.render.figures import style
from streamgauge.render.figures.parameter_axis import set_parameter_axis
from streamgauge.render.report import output, tables
from streamgauge.render.report.device import measured_devices
from streamgauge.render.report.families import FAMILIES
from streamgauge.render.report.plots import labels, layout
from streamgauge.results.model import Axis


def named(*names):
    return run([row(name, 1) for name in names])


def shapes(cases):
    """Returns each set's name and x axis, and the x values of each of its curves."""
    return {
        (each.name, each.x): {
            ",".join(axis.label for axis in curve.fixed): [at.value for at in curve.points.values()]
            for curve in each.curves
        }
        for each in curve_sets(cases)
    }


@pytest.mark.parametrize(
    ("name", "template", "values"),
    [
        ("BM_x/1024/real_time", "BM_x/{arg}", [1024]),
        ("BM_x/-1/0", "BM_x/{arg1}/{arg2}", [-1, 0]),
        ("BM_x/n:1024/m:8", "BM_x/n:{n}/m:{m}", [1024, 8]),
        ("BM_x/n:1/n:2", "BM_x/n:{n}/n:{n_2}", [1, 2]),
        ("F/x<4>/big/min_time:0.5/threads:4", "F/x<4>/big/threads:{threads}", [4]),
        ("BM_x/8#2", "BM_x/{arg}#2", [8]),
        ("1024/4x4", "1024/4x4", []),
    ],
)
def test_the_numeric_arguments_of_a_name_are_axes(name, template, values):
    (found,) = named(name).cases.values()
    assert (found.template, [axis.value for axis in found.axes]) == (template, values)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a/64", "a/8", "b/1", "c"], {("a", "arg"): {"": [8, 64]}}),
        (["a/n:1/k:7", "a/n:2/k:7"], {("a/*/k:7", "n"): {"": [1, 2]}}),
        (["a/n:1/m:1", "a/n:2/m:2", "a/n:4/m:4"], {("a", "n"): {"": [1, 2, 4]}}),
        (
            [f"a/m:{m}/n:{n}" for m in (8, 2) for n in (1, 2, 3)],
            {("a", "n"): {"8": [1, 2, 3], "2": [1, 2, 3]}},
        ),
        (["a/1/1", "a/1/2", "a/2/3", "a/3/1"], {("a", "arg1"): {"1": [1, 3]}}),
        (["a/x/1", "a/x/2", "a/y/1", "a/y/4"], {("a", "arg"): {"x": [1, 2], "y": [1, 4]}}),
        (["a/x/1", "a/y/2"], {}),
        (["a/1/iterations:5", "a/1/iterations:9"], {}),
    ],
)
def test_the_axis_with_most_values_is_x_and_the_others_select_a_curve(names, expected):
    assert shapes(named(*names).cases.values()) == expected


def test_variants_with_different_descriptions_get_separate_plots():
    cases = named("a/x/1", "a/x/2", "a/y/1", "a/y/2").cases.values()
    described = [replace(each, description=each.template) for each in cases]
    assert list(shapes(described)) == [("a/x", "arg"), ("a/y", "arg")]


def test_a_string_selects_a_curve_unless_it_is_a_number():
    def declared(kind, size):
        axes = Axis("T", kind, "", kind), Axis("size", size, "", size)
        return case(f"sum/{kind}/{size}", 1, template="sum/{T}/{size}", axes=axes)

    cases = [declared(kind, size) for kind in ("I8", "F32", "nan") for size in ("100", "20")]
    assert shapes(cases) == {("sum", "size"): {kind: [20, 100] for kind in ("I8", "F32", "nan")}}
    assert shapes(cases[::2]) == {}


@pytest.mark.parametrize(
    ("values", "unit", "scale", "ticks"),
    [
        ([1024, 2**16, 2**20], "", "log", ["1,024", "64Ki", "1Mi"]),
        ([0, 10, 1000, 10**6], "", "symlog", ["0", "10", "1,000", "1M"]),
        ([10, 40, 70, 100], "", "linear", ["10", "40", "70", "100"]),
        ([-1, 1, 100], "", "linear", ["-1", "100"]),
        ([1e3, 2e6], "ns", "log", ["1 µs", "2 ms"]),
    ],
)
def test_the_x_axis_fits_its_values(values, unit, scale, ticks):
    axes = Figure().subplots()
    set_parameter_axis(axes, values, unit, "n")
    assert (axes.get_xscale(), [each.get_text() for each in axes.get_xticklabels()]) == (
        scale,
        ticks,
    )
    assert axes.get_xlim()[0] < min(values) < max(values) < axes.get_xlim()[1]


def copies(factor=1, label="avx2"):
    rows = [
        each | {"label": label}
        for n in (8, 1024, 2**20)
        for each in processes(
            f"memory/copy/n:{n}", factor * (n + 8), bytes_per_second=1e9 * n / (n + 8)
        )
    ]
    entries = [{"name": each["name"], "description": "Time of one copy."} for each in rows[::10]]
    return text(rows, top={"cases": entries}, repetition="process")


def test_a_report_shows_curves_throughput_labels_and_descriptions(tmp_path):
    (tmp_path / "a.json").write_text(copies())
    assert invoke("report", tmp_path / "a.json", "--output", tmp_path).exit_code == 0
    plots = {svg.stem: words(svg) for svg in tmp_path.glob("*.svg")}
    assert set(plots) == {"memory-copy", "memory-copy-bytes"}
    assert "memory/copy takes from 16.0 ns (n=8) to 1.05 ms (n=1,048,576)" in plots["memory-copy"]
    assert "from 500 MB/s (n=8) to 1.00 GB/s" in plots["memory-copy-bytes"]
    assert "0 B/s 500 MB/s 1 GB/s Throughput" in plots["memory-copy-bytes"]
    for plot in plots.values():
        for phrase in ("n (log scale)", "Time of one copy.", "Label: avx2", "the middle 80%"):
            assert phrase in plot
    for page in ((tmp_path / name).read_text() for name in ("report.md", "index.html")):
        assert all(phrase in page for phrase in ("avx2", "500 MB/s", "Time of one copy."))
        assert "nknown" not in page


def test_a_label_appears_in_the_legend_at_a_point_or_next_to_a_row(tmp_path):
    rows = [row(f"a/n:{n}/m:{m}", n, label=f"tile{m}") for n in (1, 2, 3) for m in (1, 2)]
    rows += [row(f"b/{n}", n, label=level) for n, level in ((1, "L1"), (2, "L1"), (9, "DRAM"))]
    rows += [row("c/x", 1, label="fast", items_per_second=2e6), row("c/y", 2)]
    output.write_report(measured_devices([run(rows)]), tmp_path)
    a, b, c = (words(tmp_path / f"{name}.svg") for name in "abc")
    assert ("m=1 (tile1)" in a, "m=2 (tile2)" in a) == (True, True)
    assert (b.count("L1"), b.count("DRAM")) == (1, 1)
    assert ("(fast)" in c, "2.00M items/s" in c) == (True, True)


def test_a_subtitle_gives_each_description_once():
    cases = [
        case(f"a/{n}", 1, description=text) for n, text in enumerate(["One.", "Two.", "One.", ""])
    ]
    assert labels.about(cases) == "a/0 and similar: One.\na/1: Two.\n"


def test_a_comparison_shows_labels_and_descriptions(tmp_path):
    (tmp_path / "a.json").write_text(copies())
    (tmp_path / "b.json").write_text(copies(2, "sse"))
    done = invoke("compare", tmp_path / "a.json", tmp_path / "b.json", "--output", tmp_path / "out")
    assert "avx2 → sse" in done.stdout
    for shown in (words(tmp_path / "out/ratios.svg"), (tmp_path / "out/index.html").read_text()):
        assert ("avx2 → sse" in shown, "Time of one copy." in shown) == (True, True)


def test_a_warning_of_the_harness_shows_its_side_and_is_printed_by_every_command(tmp_path):
    (tmp_path / "a.json").write_text(copies(1, ""))
    (tmp_path / "b.json").write_text(copies(1, "warning: blocked"))
    done = invoke("compare", tmp_path / "a.json", tmp_path / "b.json")
    assert "(none) → warning: blocked" in done.stdout
    for command in (done, invoke("fleet", tmp_path)):
        assert re.search(r"b\.json: .*: blocked", command.output), command.output


@pytest.mark.filterwarnings("error")
def test_files_with_different_and_extreme_cases_can_be_plotted(tmp_path):
    first = run([row(f"a/{n}/{m}", n * 1e290) for n in (0, 1, 10**18) for m in (1, 2)])
    second = run([row("a/1/1", 0, items_per_second=-1), row(f"b/{10**18 * 9}", 1), row("b/1", 1)])
    output.write_report(measured_devices([first, second]), tmp_path)
    assert {svg.stem for svg in tmp_path.glob("*.svg")} == {"a", "b"}


def test_many_curves_are_split_and_no_case_is_plotted_twice():
    names = [f"f{f}/{n}/{m}" for f in range(20) for n in range(9) for m in range(7)]
    panels = layout.panels(measured_devices([named(*names)]), FAMILIES)
    curves = [panel for panel in panels if not panel.family]
    assert len(curves) == 32
    assert {panel.plot.content.name for panel in curves} == {f"f{f}" for f in range(20)}
    assert sorted(name for panel in panels for name in panel.cases) == sorted(names)
    assert len({panel.name for panel in panels}) == len(panels)


LONG = "BM_reduce<cutlass::gemm::device::Gemm<half_t, {}, cutlass::layout::RowMajor, {}>, 128>"


@pytest.mark.parametrize(
    ("names", "parts"),
    [
        ([f"f/{LONG.format(kind, 1)}" for kind in ("float", "double")], ["float", "double"]),
        ([f"f/{kind}/{n}x" for kind in ("warm", "cold") for n in range(24)], ["warm", "cold"]),
        (
            [f"{LONG.format(t, 1)}/{n}" for t in ("int", "char") for n in (1, 2)],
            [" int,", " char,"],
        ),
        (
            [f"f/{LONG.format(t, 1)}/{n}" for t in ("uint", "char") for n in (1, 2)],
            ["uint", "char"],
        ),
    ],
    ids=["rows", "plots of rows", "plots of curves", "curves"],
)
def test_plots_keep_the_part_of_a_name_that_tells_cases_apart(names, parts, tmp_path):
    output.write_report(measured_devices([named(*names)]), tmp_path)
    text = " ".join(words(svg) for svg in tmp_path.glob("*.svg"))
    assert all(part in text for part in parts)


def test_a_title_leaves_out_the_shared_start_of_a_long_name():
    start = "copy_sweep_grid_shape/cold"
    grid = [(2, 1), (2, 2), (8, 1), (8, 2)]
    files = [
        run(
            [row(f"{start}/BlockSize:{n}/NumBlocks:{m}", ns if n * m == 16 else 1) for n, m in grid]
        )
        for ns in (1, 4)
    ]
    ((_, title, subtitle),) = headings(measured_devices(files))
    assert title.startswith("Largest difference: BlockSize:8/NumBlocks:2 takes 4.00")
    assert subtitle.startswith(start)


def test_shortened_names_stay_distinct():
    names = [LONG.format(a, b) for a in ("float", "double", "int") for b in ("float", "double")]
    names += [name.replace("reduce", "scan") for name in names]
    short = labels.shortened([*names, "short"], 30)
    assert len(set(short)) == 13
    assert (short[1], short[-1]) == ("BM_reduce<cutlass…float…double…", "short")


def test_a_time_that_was_optimized_away_does_not_stretch_the_axis():
    axes = Figure().subplots()
    style.value_scale(axes.xaxis, [1e-7, 20, 1e5], "ns", "Time", 5)
    assert 10 < axes.get_xlim()[0] < 20
    ((_, title, subtitle),) = headings(measured_devices([run([row("a/x", 1e-7), row("a/y", 20)])]))
    assert "1e-07 ns (x)" in title
    assert "Times below 0.01 ns do not extend the axis." in subtitle


def test_a_table_of_several_files_has_the_throughput_of_each():
    files = [run([row("a", 1, bytes_per_second=rate, label="x")]) for rate in (2e9, 3e9)]
    (cells,) = tables.cases(measured_devices(files)).rows
    expected = ["a", "x", "1.00 ns", "1.00 ns", "2.00 GB/s", "3.00 GB/s"]
    assert [cell.text for cell in cells] == expected
