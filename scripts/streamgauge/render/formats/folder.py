"""Writes a document as a report folder: index.html, report.md, and each plot as SVG and PNG."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

from streamgauge.render import parallel
from streamgauge.render.document import Document
from streamgauge.render.formats import html, markdown
from streamgauge.results import write


def write_folder(document: Document, folder: Path) -> Path:
    """Returns the path of index.html, which is written last."""
    document = _with_plots(document)
    files = {
        f"{plot.name}.{suffix}": content
        for section in document.sections
        for plot in section.plots
        for suffix, content in (("svg", plot.svg), ("png", plot.png))
    }
    files["report.md"] = markdown.render(document).encode()
    files["index.html"] = html.render(document).encode()
    write.prepare_folder(folder)
    for name, content in files.items():
        write.replace(folder / name, content)
    return folder / "index.html"


def _with_plots(document: Document) -> Document:
    plots = iter(parallel.run_all([job for s in document.sections for job in s.plot_jobs]))
    sections = [
        replace(section, plots=[*section.plots, *islice(plots, len(section.plot_jobs))])
        for section in document.sections
    ]
    return replace(document, sections=sections)
