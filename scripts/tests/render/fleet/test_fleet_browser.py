"""Tests the page of `fleet` in Chromium."""

import pytest
from browser_page import HOSTILE, page  # noqa: F401
from invented_histories import invoke, store

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    for n in range(8):
        driver = HOSTILE if n < 3 else "550"
        store(folder, 0, {"a": 140 if n < 3 else 100}, host_name=f"n{n}", driver_version=driver)
    invoke("fleet", folder, "--output", folder)
    return folder / "index.html"


def test_the_groups_are_shown_with_their_nodes_and_what_separates_them(page):  # noqa: F811
    assert page.locator("#split-1-groups td").all_inner_texts() == [
        *("Slower", "3", HOSTILE, "140 ns", "n[0-2]"),
        *("Faster", "5", "550", "100 ns", "n[3-7]"),
    ]
    assert page.get_by_alt_text("apart in a: 140 ns against 100 ns").is_visible()
    page.get_by_label("Filter devices").fill("slower")
    assert page.locator("#split-1-devices tbody tr:visible").count() == 3

    page.set_viewport_size({"width": 360, "height": 740})
    overflow = "(boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length"
    assert page.locator("html, .scroll").evaluate_all(overflow) == 0
