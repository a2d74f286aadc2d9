"""Checks the report's page in headless Chromium."""

import pytest
from browser_page import HOSTILE, names, page  # noqa: F401
from invented_catalogue import catalogue
from invented_results import SUITE, case, result

from streamgauge.render.report.device import measured_devices
from streamgauge.render.report.families import QUESTIONS
from streamgauge.render.report.output import write_report
from streamgauge.results.model import Case

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """A page with eight devices and 500 cases, in a folder without its plot files."""
    times = SUITE | {HOSTILE: 5} | {f"x/{n}": 7.0 * n for n in range(1, 489)}
    results = [
        result(
            [Case("x/skipped", skip="no gates"), *(case(n, d * ns) for n, ns in times.items())],
            device=f"host:{d}",
        )
        for d in range(1, 9)
    ]
    written = write_report(measured_devices(results), tmp_path_factory.mktemp("report"))
    return written.rename(tmp_path_factory.mktemp("alone") / "index.html")


def test_sorts_by_value_and_filters(page):  # noqa: F811
    assert len(names(page)) == 500
    header = page.locator("#cases").get_by_role("button", name="host:1")
    header.click()
    assert names(page)[:4] == [
        "timing/empty_pair",
        "query/stream/idle",
        "query/stream/busy",
        HOSTILE,
    ]
    assert names(page)[-2:] == ["wait/through_host", "x/skipped"]
    header.press("Enter")
    assert (names(page)[0], names(page)[-1]) == ("wait/through_host", "x/skipped")

    page.get_by_label("Filter cases").fill("STREAM query")
    assert names(page) == ["query/stream/busy", "query/stream/idle"]
    assert page.locator("#cases tbody tr:visible").count() == 2
    assert page.locator("#cases output").text_content() == "2 of 500 rows"
    page.get_by_label("Filter cases").fill("")
    assert len(names(page)) == 500


def test_fits_a_phone(page):  # noqa: F811
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    widths = page.evaluate("[...document.images].map(i => i.naturalWidth && i.width)")
    assert len(widths) == 4 + 16  # The four core families, and the maximum of default plots.
    assert all(320 <= width <= 360 for width in widths)


@pytest.mark.parametrize("devices", [["cuda:0"], ["host:0", "opencl:0", "cuda:0"]])
def test_the_answers_fit_the_first_screen(page, tmp_path, devices):  # noqa: F811
    index = write_report(measured_devices([catalogue(device) for device in devices]), tmp_path)
    other = page.context.browser.new_page(viewport={"width": 1280, "height": 800})
    other.goto(index.as_uri())
    answers = other.locator("#answers .definition, #glance tbody tr")
    assert answers.count() == len(QUESTIONS)
    assert max(box["y"] + box["height"] for box in (a.bounding_box() for a in answers.all())) <= 800
    links = other.locator("a[href^='#']").evaluate_all("all => all.map(a => a.hash)")
    assert all(other.locator(link).count() == 1 for link in links)
