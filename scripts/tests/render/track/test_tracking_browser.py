"""Tests the page of `track` in Chromium."""

import pytest
from browser_page import HOSTILE, page  # noqa: F401
from invented_histories import invoke, store
from result_documents import row
from scratch_repository import Scratch

pytestmark = pytest.mark.browser

ODD = f"{HOSTILE}</script> a&case=b#%20+µ"
SUBJECT = "Double </script><img src=missing.png> the work"


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Scratch(tmp_path_factory.mktemp("git") / "repo")
    for n in range(40):
        repo.git("commit", "--quiet", "--allow-empty", "-m", SUBJECT if n == 20 else f"Change {n}")
    return repo.root, repo.git("rev-list", "--reverse", "HEAD").split()


@pytest.fixture(scope="module")
def ids(repo):
    return [commit[:8] for commit in repo[1]]


def generate(folder, repo, numbers, **more_times):
    root, commits = repo
    for n in numbers:
        times = {ODD: 100 + 100 * (n >= 20), "early": 100 + 20 * (n >= 10), "flat": 5} | more_times
        times |= {"spiky": 1e-7 if n == 7 else 50} | ({"young": 7} if n >= 38 else {})
        processes = [row("along", ns * (1.3 if n >= 20 else 1)) for ns in (980, 1000, 1020) * 2]
        store(folder, 24 * n, times, more=processes, commit=commits[n], repetition="process")
    flags = "--repo", root, "--commit-url", "https://example.com/{commit}"
    invoke("track", folder, "--output", folder, *flags)
    return folder / "index.html"


@pytest.fixture(scope="module")
def index(tmp_path_factory, repo):
    return generate(tmp_path_factory.mktemp("history"), repo, range(40))


def figure(page, name):  # noqa: F811
    """Returns the timeline once it is drawn."""
    found = page.locator("figure").filter(has=page.get_by_role("link", name=name, exact=True))
    found.scroll_into_view_if_needed()
    found.locator(".cursor").wait_for(state="attached")
    return found


def dot(timeline, n):
    """Returns the position on the screen of the timeline's n-th dot."""
    x, y = timeline.locator(".dots").first.get_attribute("d").split("M")[1:][n][:-2].split()
    box = timeline.locator("svg").bounding_box()
    return box["x"] + float(x), box["y"] + float(y)


def reading(timeline):
    return " ".join(timeline.locator("output").inner_text().split())


def shown(page):  # noqa: F811
    return page.locator("figure:visible .case").all_inner_texts()


def address(page):  # noqa: F811
    """Playwright's own `url` can lag behind a change that a script makes."""
    return page.evaluate("location.href")


def extent(page):  # noqa: F811
    return page.locator("#controls output").inner_text()


def test_a_timeline_is_read_with_the_mouse_and_the_keyboard(page, repo, ids):  # noqa: F811
    along = figure(page, "along")
    assert "1.2 µs" in along.locator("text").all_text_contents()
    assert along.locator("text").last.text_content().startswith("2026-02-")
    marks = {name: along.locator(f".{name}").get_attribute("d") for name in ("errors", "band")}
    assert (marks["errors"].count("M"), marks["band"].count("M")) == (40, 2)
    assert along.locator(".detectable").get_attribute("d")

    page.mouse.move(*dot(along, 3))
    assert reading(along) == f"1.00 µs ±3.2% at {ids[3]}, 2026-01-04 00:00 Change 3"
    assert along.locator("output a").get_attribute("href") == f"https://example.com/{repo[1][3]}"
    page.mouse.click(*dot(along, 19))
    page.keyboard.press("ArrowRight")
    assert reading(along).endswith(f"2026-01-21 00:00 2 cases changed here. {SUBJECT}")
    # The key is released before the browser can report the new address.
    along.locator("svg").evaluate("""(svg) => ["keydown", "keyup"].forEach(
        (type) => svg.dispatchEvent(new KeyboardEvent(type, { key: "Enter" })))""")
    assert f"changed={ids[20]}" in address(page)
    page.locator("#selection").wait_for()
    assert shown(page) == [ODD, "along"]
    assert SUBJECT in page.locator("#selection").inner_text()
    page.get_by_role("link", name="Show all cases").click()
    page.locator("#selection").wait_for(state="hidden")

    assert "2 other cases changed here" in reading(figure(page, "flat"))

    young = figure(page, "young")
    assert "Detectable change: unknown" in young.inner_text()
    assert not young.locator(".detectable").get_attribute("d")
    assert not young.locator(".band").get_attribute("d")
    spiky = figure(page, "spiky")
    assert spiky.locator(".off-scale").get_attribute("d").count("M") == 1
    assert "50 ns" in spiky.locator("text").all_text_contents()
    page.mouse.move(*dot(spiky, 0))
    assert reading(spiky).startswith(f"50.0 ns (uncertainty unknown) at {ids[0]}")


def test_a_link_restores_the_view_in_a_regenerated_page(page, index, repo, ids):  # noqa: F811
    page.get_by_label("Filter cases").fill("FLAT")
    assert (shown(page), extent(page)) == (["flat"], "1 of 6 timelines, 40 commits")
    page.locator("#commits").get_by_role("link", name=ODD).click()
    page.locator(".linked").wait_for()
    timeline = figure(page, ODD)
    page.mouse.move(*dot(timeline, 15))
    page.mouse.down()
    page.mouse.move(*dot(timeline, 26), steps=2)
    page.mouse.up()
    assert extent(page) == "6 timelines, 12 of 40 commits"
    page.mouse.click(*dot(timeline, 2))

    # Both the index of the case and those of the commits change.
    regenerated = generate(index.parent / ".later", repo, range(5, 40), added=1)
    bookmark = address(page).replace(index.as_uri(), regenerated.as_uri())
    page = page.context.browser.new_page(offline=True)
    page.goto(bookmark)
    page.locator(".linked .cursor").wait_for(state="attached")
    assert page.locator(".linked .case").inner_text() == ODD
    assert 0 < page.locator(".linked").bounding_box()["y"] < 100
    assert extent(page) == "7 timelines, 12 of 35 commits"
    assert f"at {ids[17]}" in reading(page.locator(".linked"))
    page.get_by_role("button", name="Reset").click()
    assert extent(page) == "7 timelines, 35 commits"

    page.evaluate("location.hash = '#case=<b>gone&from=%zz'")
    page.locator("#selection").wait_for()
    lost = page.locator("#selection").inner_text()
    assert lost.strip() == "This history has no commit %zz. This history has no case <b>gone."


def test_a_phone_taps_and_zooms_with_buttons(page, ids):  # noqa: F811
    page.set_viewport_size({"width": 360, "height": 740})
    page.locator("#commits").get_by_role("link", name="1 step", exact=True).click()
    page.locator("#selection").wait_for()
    assert shown(page) == ["early"]
    early = figure(page, "early")

    touch = page.context.new_cdp_session(page)
    x, y = dot(early, 30)
    for kind, points in (("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_url(lambda url: f"at={ids[30]}" in url)
    assert reading(early).endswith("Change 30")
    for name in ("Zoom in", "Zoom in", "Earlier commits"):
        page.get_by_role("button", name=name).click()
    assert f"from={ids[21]}&to={ids[30]}" in address(page)
    assert early.locator(".dots").first.get_attribute("d").count("M") == 10
    assert page.evaluate("document.documentElement.scrollWidth") == 360
