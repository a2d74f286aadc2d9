"""Breaks commands and other preformatted text into lines that fit a terminal of 80 columns."""

import re

from streamgauge.render.document import Preformatted
from streamgauge.render.terminal import wrap

_WIDTH = 74  # The rest is for the indentation and a backslash.
# A word of the shell, together with the flag whose value it is.
_ARGUMENT = re.compile(r"""(?:--[\w-]+ (?!-))?(?:'[^']*'|"[^"]*"|\S)+""")


def arguments(command: str) -> list[str]:
    """Returns the parts of a command between which a line may break."""
    return _ARGUMENT.findall(command)


def commands(text: str) -> Preformatted:
    """Each line of `text` is a command. The result can be pasted into a shell."""
    return Preformatted("\n".join(map(_continued, text.split("\n"))))


def lines(text: str) -> Preformatted:
    """Indents the rest of a long line, so that each step of a sequence still stands out."""
    found = []
    for line in text.split("\n"):
        indent = " " * (len(line) - len(line.lstrip()))
        found.append(indent + f"\n{indent}    ".join(wrap(line.lstrip(), _WIDTH - len(indent))))
    return Preformatted("\n".join(found))


def _continued(command: str) -> str:
    found: list[str] = []
    for argument in arguments(command):
        if found and len(found[-1] + argument) < _WIDTH:
            found[-1] += f" {argument}"
        else:
            found.append(argument)
    return " \\\n  ".join(found)
