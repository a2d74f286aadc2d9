"""The manual agrees with the product."""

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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
