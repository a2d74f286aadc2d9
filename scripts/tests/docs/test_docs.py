"""Checks the generated tables and the links of the manual."""

import re

import pytest
from built import ROOT, needs_cuda_build, run

PAGES = [ROOT / "README.md", ROOT / "reports" / "README.md", *ROOT.glob("docs/**/*.md")]


@needs_cuda_build
@pytest.mark.parametrize(
    ("page", "program"), [("cases.md", "streamgauge-bench"), ("rules.md", "streamgauge-check")]
)
def test_table_is_up_to_date(page, program):
    table = (ROOT / "docs/reference" / page).read_text().split("-->\n\n")[1]
    assert table == run(program, "--list").stdout, "run scripts/update-docs"


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    """Returns the anchors that GitHub derives from the headings of a page."""
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_point_to_existing_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
