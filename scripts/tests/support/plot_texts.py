"""Reads the texts of a report's plots."""

from contextlib import suppress
from unittest.mock import patch
from xml.etree import ElementTree

from streamgauge.render.figures import style
from streamgauge.render.report.families import FAMILIES
from streamgauge.render.report.plots import layout


def words(svg):
    """Returns all of the text in an SVG file."""
    texts = ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")
    return " ".join("".join(each.itertext()) for each in texts)


def headings(shown):
    """Yields the panel, the title and the subtitle of each plot, without the cost of drawing it."""
    for panel in layout.panels(shown, FAMILIES):
        for job in panel.plot.jobs(shown, panel):
            with patch.object(style, "panels", side_effect=EOFError) as panels, suppress(EOFError):
                job.func.__wrapped__(job.func.__self__, *job.args)  # This skips loading the style.
            yield panel, *panels.call_args.args[:2]
