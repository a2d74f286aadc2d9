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
