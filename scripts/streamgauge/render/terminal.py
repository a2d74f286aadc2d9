"""Terminal output. Results go to standard output, and everything else to standard error."""

import contextlib
import sys
import textwrap
from collections.abc import Callable, Iterator

from rich.console import Console

from streamgauge.render.escape import printable


class Terminal(Console):
    """A console that does not interpret markup, and does not wrap lines when it is piped."""

    def __init__(self, *, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)
        if not self.is_terminal:
            self.width = 10_000

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with status 1, which means a regression.


def wrap(text: str, width: int) -> list[str]:
    """Breaks text into lines at spaces, and never inside a name, a flag or a path."""
    return textwrap.wrap(text, max(width, 1), break_long_words=False, break_on_hyphens=False)


def note(message: str) -> None:
    """Prints a message to standard error. It is one line, unless a terminal is too narrow for it.

    A write error does not stop the command.
    """
    terminal, line = Terminal(stderr=True), printable(message)
    lines = wrap(line, terminal.width) if terminal.is_terminal else [line]
    with contextlib.suppress(OSError):
        print(*lines, sep="\n", file=sys.stderr, flush=True)


@contextlib.contextmanager
def progress(title: str) -> Iterator[Callable[[float, str], None]]:
    """Yields a function that takes the completed fraction and the name of the current step.

    A terminal shows a progress bar, and a log gets one line for each 25%. The bar is redrawn only
    during a call, so that no background thread disturbs a measurement.
    """
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    console = Terminal(stderr=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(20),
        TimeRemainingColumn(),
        TextColumn("{task.fields[step]}", markup=False),
        console=console,
        auto_refresh=False,
        transient=True,
    )
    task = bar.add_task(printable(title), total=1, step="")
    updates, shown = 200 if console.is_interactive else 4, -1

    def advance(done: float, step: str) -> None:
        nonlocal shown
        if int(done * updates) == shown:
            return
        shown = int(done * updates)
        if console.is_interactive:
            with contextlib.suppress(OSError):
                bar.update(task, completed=done, step=printable(step), refresh=True)
        else:
            note(f"{title}, {shown / updates:.0%}")

    try:
        if console.is_interactive:
            bar.start()
        yield advance
    finally:
        if console.is_interactive:
            with contextlib.suppress(OSError):  # The terminal may be closed, as after SIGHUP.
                bar.stop()
