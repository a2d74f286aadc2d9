"""The text, Markdown, CSV and HTML of `trace`."""

import csv
import io

import pytest
from browser_page import HOSTILE, page  # noqa: F401
from invented_traces import US, invoke, training

from streamgauge.render.terminal import Terminal

NAME = f"{HOSTILE} [link](x) | \x1b[31m"


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    program = training([1, 1], gpu_name=NAME)
    with program.range(NAME):
        program.launch(1000 * US)
        program.synchronize("cudaEventSynchronize")
    program.call(f"={NAME}")
    program.now += 250 * US
    program.launch()
    return program.pytorch(tmp_path_factory.mktemp("trace") / "trace.json")


@pytest.fixture(scope="module")
def index(trace):
    assert invoke("trace", trace, "--output", trace.parent / "report").exit_code == 0
    return trace.parent / "report/index.html"


def test_names_stay_text_in_every_format(trace, index):
    text, markdown, table = (
        invoke("trace", trace, "--format", form).stdout for form in ("text", "markdown", "csv")
    )
    html = index.read_text()
    assert "\x1b" not in text + markdown + table + html
    assert f"Host wait in {HOSTILE} [link](x) | \\x1b[31m" in text
    assert r"x/\<img" in markdown
    assert r"\[link\](x) \|" in markdown
    assert ("&lt;img" in html, "<img" in html) == (True, False)
    assert [row["name"][:3] for row in csv.DictReader(io.StringIO(table))][-1] == "'=x"


def test_the_terminal_keeps_its_tables_in_80_columns_and_ends_with_the_summary(
    tmp_path, monkeypatch
):
    program = training([1] * 2, gpu_name="NVIDIA H200")
    program.call("cudaEventRecordWithFlags")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Terminal, "width", property(lambda _: 80, lambda *_: None))
    lines = invoke("trace", program.pytorch(tmp_path / "t.json").name).stdout.splitlines()
    assert max(map(len, lines)) <= 80
    headers = [line.split() for line in lines if line.startswith("Function")]
    assert [header[1:3] for header in headers] == [["Calls", "Total"], ["Median", "Suite"]]
    assert "Blocking calls take" in " ".join(lines[-4:])


@pytest.mark.browser
@pytest.mark.parametrize("width", [390, 1300])
def test_the_timeline_draws_the_wait_and_the_idle_time_to_scale(page, width):  # noqa: F811
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == width
    first = page.locator("#timeline figure").first
    assert "took 1.00 ms, and the GPU then sat idle for 257" in " ".join(first.inner_text().split())
    wait, idle = (
        first.locator(f"rect.{name}").evaluate("r => ({x: r.getBBox().x, w: r.getBBox().width})")
        for name in ("marked", "idle")
    )
    assert idle["x"] == pytest.approx(wait["x"] + wait["w"], abs=1)
    assert idle["w"] / wait["w"] == pytest.approx(257 / 1002, rel=0.01)
