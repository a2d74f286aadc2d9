"""Checks the report's page in headless Chromium."""

from dataclasses import replace

import pytest
from browser_page import HOSTILE, names, page  # noqa: F401
from invented_catalogue import catalogue, measured
from invented_results import SUITE, case, result, scaled

from streamgauge.analysis.report.key_costs import KEY_COSTS
from streamgauge.render.report.device import measured_devices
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


@pytest.mark.parametrize(("devices", "slowdown"), [(1, 1), (1, 10), (4, 1)])
def test_the_first_screen_and_the_tables_fit(page, tmp_path, devices, slowdown):  # noqa: F811
    def core(n):
        """Few cases make few plots, which keeps the test quick."""
        run = catalogue(f"cuda:{n}", device_name="NVIDIA H200", driver_version="580.178.04")
        kept = {name: run.cases[name] for name in ("wait/hop", "wait/through_host")}
        return replace(run, cases=kept | {key.case: measured(key.case, 1000) for key in KEY_COSTS})

    runs = [scaled(core(n), slowdown) for n in range(devices)]
    other = page.context.browser.new_page(viewport={"width": 1300, "height": 800})
    other.goto(write_report(measured_devices(runs), tmp_path).as_uri())
    assert other.locator("#key-costs tbody tr").count() == len(KEY_COSTS)
    last = other.locator("#key-costs tbody tr").last.bounding_box()
    assert last["y"] + last["height"] <= 800
    links = other.locator("a[href^='#']").evaluate_all("all => all.map(a => a.hash)")
    assert links
    assert all(other.locator(link).count() == 1 for link in links)
    for width in 1300, 390:
        other.set_viewport_size({"width": width, "height": 800})
        boxes = other.locator("html, .scroll, #key-costs td")
        assert not boxes.evaluate_all(
            "all => all.filter(e => e.scrollWidth > e.clientWidth).length"
        )
