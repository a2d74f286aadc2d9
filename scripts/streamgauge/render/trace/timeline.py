"""Lays out an excerpt of a trace. Positions are percentages, so the text keeps its size."""

from collections.abc import Iterator, Sequence

from streamgauge.analysis.trace.timeline import Bar, Excerpt
from streamgauge.render.numbers import count, duration, round_step
from streamgauge.render.trace import findings

_MAX_TICKS = 5


def x(excerpt: Excerpt, ns: float) -> str:
    return width(excerpt, excerpt.start, ns)


def width(excerpt: Excerpt, start: float, end: float) -> str:
    """It is never zero, because a browser does not draw a rectangle without a width."""
    fraction = (min(end, excerpt.end) - start) / (excerpt.end - excerpt.start)
    return f"{max(100 * fraction, 0.01):.2f}%"


def ticks(excerpt: Excerpt) -> list[int]:
    """Returns round times from the start of the call. Their labels fit inside the axis."""
    length = excerpt.end - excerpt.start
    step = int(round_step(length / _MAX_TICKS))
    return list(range(0, excerpt.end - length // 12, step))


def lanes(excerpt: Excerpt) -> Iterator[tuple[str, Sequence[Bar]]]:
    for thread, bars in excerpt.threads.items():
        yield f"Thread {thread.id}", bars
    several = len({stream.device for stream in excerpt.streams}) > 1
    for stream, bars in excerpt.streams.items():
        yield f"Stream {stream.id}" + f", GPU {stream.device}" * several, bars


def title(excerpt: Excerpt) -> str:
    return findings.title(excerpt.finding)


def caption(excerpt: Excerpt) -> str:
    functions = " or ".join(excerpt.finding.functions)
    text = f"This {functions} took {duration(excerpt.duration)}"
    if excerpt.idle_ns:
        text += f", and the GPU then sat idle for {duration(excerpt.idle_ns)}"
    text += f". It starts {duration(excerpt.at)} into the trace."
    if excerpt.omitted_lanes:
        text += f" The plot omits {count(excerpt.omitted_lanes, 'quieter row')}."
    return text
