"""Tests the page of `track` in Chromium."""

import pytest
from browser_page import HOSTILE, page  # noqa: F401
from invented_histories import invoke, sha, store

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    for n in range(40):
        store(folder, n, {"small": 100 + 20 * (n >= 10), HOSTILE: 100 + 100 * (n >= 20), "flat": 5})
    invoke("track", folder, "--output", folder, "--commit-url", "https://example.com/{commit}")
    return folder / "index.html"


def test_a_step_links_to_its_commit_and_its_timeline(page):  # noqa: F811
    sortable = page.locator("#step td[data-value]").all_inner_texts()
    assert sortable == ["+100%", "100 ns to 200 ns", "+20%", "100 ns to 120 ns"]
    to_timeline, to_commit = page.locator("#step tbody tr").first.locator("a").all()
    assert to_commit.get_attribute("href") == f"https://example.com/{sha(20)}"

    page.get_by_label("Filter cases").fill("flat")
    assert page.locator("figure:visible b").all_inner_texts() == ["flat"]
    to_timeline.click()
    assert page.locator("figure:target b").inner_text() == HOSTILE

    chart = page.locator("figure:target svg")
    chart.hover(position={"x": chart.bounding_box()["width"] - 2, "y": 50})
    assert page.locator("figure:target output").inner_text().strip() == f"200 ns at {sha(39)[:8]}"

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
