"""Tests what each writer shows of a document."""

from functools import partial

import pytest

from streamgauge.render.document import Document, Notices, Paragraph, Plot, Records, Section
from streamgauge.render.formats import csv, html, markdown, text
from streamgauge.render.formats.folder import write_folder
from streamgauge.render.table import Cell, Column, Table

VIEWS = {"terminal": text, "summary": markdown, "page": html}


@pytest.mark.parametrize("view", VIEWS)
def test_a_writer_shows_only_the_sections_of_its_view_that_have_content(view):
    sections = [Section([Paragraph.of(f"only in {name}")], views=[name]) for name in VIEWS]
    sections.append(Section([Table([Column("Case")], []), Notices([])], "Empty section"))
    output = VIEWS[view].render(Document(headline="Finding", sections=sections))
    assert [name for name in VIEWS if f"only in {name}" in output] == [view]
    assert "Empty section" not in output


def test_text_ends_with_the_headline_and_markdown_starts_with_it():
    document = Document(headline="Finding", sections=[Section([Paragraph.of("Details")])])
    assert text.render(document) == "Details\n\nFinding.\n"
    assert markdown.render(document) == "## Finding\n\nDetails\n"


def test_markdown_says_how_many_rows_and_warnings_it_omits():
    table = Table([Column("Case")], [[Cell(f"case {n}")] for n in range(3)], summary_rows=2)
    warnings = [f"problem {n}" for n in range(12)]
    output = markdown.render(Document(headline="", warnings=warnings, sections=[Section([table])]))
    assert "| case 1 |\n\nThese are the first 2 of 3 rows." in output
    assert "problem 9\n\n> And 2 more warnings." in output


def test_csv_leaves_missing_values_empty_and_writes_booleans_as_json_does():
    records = Records(["a", "b", "c"], [{"a": True, "b": None}, {"a": False, "c": 0, "other": 1}])
    assert csv.render(Document(headline="", records=records)) == "a,b,c\ntrue,,\nfalse,,0\n"


def test_a_report_folder_has_each_plot_in_its_own_section(tmp_path):
    sections = [
        Section(title=title, plot_jobs=[partial(Plot, n, n, b"svg", b"png") for n in names])
        for title, names in (("First", "ab"), ("Second", "c"))
    ]
    index = write_folder(Document(headline="Finding", sections=sections), tmp_path)
    assert index.read_text().count("<img") == 3
    assert (tmp_path / "report.md").read_text().split("\n\n")[1:] == [
        *("### First", "![a](a.png)", "![b](b.png)"),
        *("### Second", "![c](c.png)\n"),
    ]
    assert [(tmp_path / name).read_bytes() for name in ("c.svg", "c.png")] == [b"svg", b"png"]
