"""The terminal: results on standard output, everything else on standard error."""

import contextlib
import sys

from rich.console import Console

from streamgauge.render.escape import printable


class Terminal(Console):
    """A console that reads no markup in what it prints, and folds nothing in a pipe."""

    def __init__(self, *, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)
        if not self.is_terminal:
            self.width = 10_000

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, which here means a finding


def note(message: str) -> None:
    """One line of progress or warning. Work goes on if nobody is listening any more."""
    with contextlib.suppress(OSError):
        print(printable(message), file=sys.stderr, flush=True)
