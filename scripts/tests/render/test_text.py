"""Tests the formatting of numbers and the escaping of names."""

import html
import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from streamgauge.render import escape, numbers
from streamgauge.render.document import Document, Records
from streamgauge.render.formats import csv, markdown, text
from streamgauge.render.table import Cell, Column, Table


@pytest.mark.parametrize(
    ("ns", "expected"),
    [
        (1.2, "1.20 ns"),
        (1.4, "1.40 ns"),
        (0.0123, "0.0123 ns"),
        (0, "0 ns"),
        (9.996, "10.0 ns"),
        (999.4, "999 ns"),
        (999.6, "1.00 µs"),
        (-43_000, "-43.0 µs"),
        (1.234e13, "12,300 s"),
        (1e308, "1e+299 s"),
        (math.nan, "n/a"),
        (None, "n/a"),
    ],
)
def test_durations_have_three_digits(ns, expected):
    assert numbers.duration(ns) == expected


def test_exact_durations_percentages_and_counts():
    assert [numbers.duration(ns, trim=True) for ns in (100, 1500, 1e4)] == [
        "100 ns",
        "1.5 µs",
        "10 µs",
    ]
    shares = [numbers.percent(x, signed=True) for x in (0.052, -0.31, -1e-6, 0.0999)]
    assert shares == ["+5.2%", "-31%", "+0.0%", "+10%"]
    assert [numbers.count(n, "process") for n in (1, 2)] == ["1 process", "2 processes"]


def test_large_rates_get_a_prefix():
    rates = [numbers.quantity(value, "bytes/s") for value in (5000, 2.5e6, 999.9e6, 1e10, 3e12)]
    assert rates == ["5.00 kB/s", "2.50 MB/s", "1.00 GB/s", "10.0 GB/s", "3.00 TB/s"]
    assert [numbers.quantity(x, "bytes/s", trim=True) for x in (0, 6e11)] == ["0 B/s", "600 GB/s"]
    assert numbers.quantity(2.5e6, "items/s") == "2.50M items/s"


def test_text_escapes_control_characters_and_ignores_markup():
    out = text.render_block(Table([Column("[red]")], [[Cell("\x1b[2J[/b]:x:\u202e\n.")]]))
    assert "[red]" in out
    assert r"\x1b[2J[/b]:x:\u202e ." in out


def test_csv_escapes_formulas_and_keeps_negative_numbers():
    rows = [{"+name": name, "ns": -1.0} for name in ("=1+1", "\t@x", "-2", "a,b")]
    out = csv.render(Document(headline="", records=Records(["+name", "ns"], rows)))
    assert out.splitlines() == ["'+name,ns", "'=1+1,-1.0", "' @x,-1.0", "'-2,-1.0", '"a,b",-1.0']


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.text("ab1 \\`*_[]()<>|~&$#!-+=.:/@;", min_size=1, max_size=12).filter(str.strip))
@example("BM_sort<int>|$x$")
@example("![a](b)")
@example("1. a")
@example("---")
def test_markdown_shows_exactly_the_name(name):
    render = MarkdownIt().enable(["table", "strikethrough"]).render
    expected = html.escape(name.strip(), quote=False)
    assert render(escape.markdown(name)).replace("\u2060", "") == f"<p>{expected}</p>\n"
    table = render(markdown.render_block(Table([Column("Case")], [[Cell(name)]])))
    assert f"<td>{expected}</td>" in table.replace("\u2060", "")


def test_markdown_does_not_mention_github_users():
    assert "@team" not in escape.markdown("@team")


def test_long_labels_keep_both_ends():
    assert escape.figure_label("abcdefghijklmnop", 9) == "abcd…mnop"
