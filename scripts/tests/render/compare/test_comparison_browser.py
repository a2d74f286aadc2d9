"""Tests the page of `compare` in Chromium."""

import pytest
from browser_page import HOSTILE, names, page  # noqa: F401
from result_documents import failed, processes, run

from streamgauge.analysis.compare.conclusion import conclude
from streamgauge.analysis.compare.stored import compare
from streamgauge.render.compare.output import build
from streamgauge.render.formats.folder import write_folder

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    times = {HOSTILE: 20} | {f"x/{n}": 90 + 3 * n for n in range(498)}
    times |= {f"family{n}/case": 200 + n for n in range(7)}
    base = run(*(processes(name, 100) for name in times))
    new = run([failed("x/broken")], *(processes(name, time) for name, time in times.items()))
    found = compare([base], [new])
    return write_folder(build(found, conclude(found)), tmp_path_factory.mktemp("comparison"))


def test_cases_can_be_sorted_by_ratio_and_filtered_by_verdict(page):  # noqa: F811
    assert names(page)[:2] == ["x/497", "x/496"]
    page.locator("#cases").get_by_role("button", name="Ratio").click()
    assert (names(page)[:2], names(page)[-2:]) == ([HOSTILE, "x/0"], ["x/497", "x/broken"])
    page.get_by_label("Filter cases").fill("faster")
    assert names(page) == [HOSTILE, "x/0"]

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == 2


def test_a_row_of_the_summary_leads_to_the_details_of_its_cases(page):  # noqa: F811
    card = page.locator(".change", has_text="family1/case")
    assert not card.locator("pre").is_visible()
    page.locator("#changes").get_by_role("link", name="2 other families").click()
    linked = page.locator(".group:target > .change")
    linked.locator("pre").wait_for()
    assert "--filter '^(family1/case)$' --output NEW_FOLDER\n" in linked.locator("pre").inner_text()
    base, new = (linked.locator(f".{side} .dots").bounding_box() for side in ("base", "new"))
    assert base["x"] + base["width"] < new["x"]

    variant = page.locator(".more .change", has_text="x/496")
    assert not variant.is_visible()
    page.locator(".more > summary").first.click()
    variant.locator("summary").click()
    assert "1.58\N{NO-BREAK SPACE}µs, 10 samples" in variant.inner_text()


@pytest.mark.parametrize("width", [390, 1300])
def test_base_and_new_are_visible_without_scrolling_sideways(page, width):  # noqa: F811
    page.set_viewport_size({"width": width, "height": 800})
    first_row = page.locator("#cases tbody tr").first
    for label, value in (("Base", "100 ns"), ("New", "1.58 µs")):
        cell = first_row.locator(f"[data-label={label}]")
        box = cell.bounding_box()
        assert cell.inner_text() == value
        assert 0 <= box["x"] < box["x"] + box["width"] <= width
    wider = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    assert page.locator("html, .scroll, .group, .change[open] pre").evaluate_all(wider) == 0
