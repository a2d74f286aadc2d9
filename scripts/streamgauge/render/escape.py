"""Escapes text from result files, so that no output format interprets it as markup or commands."""

import re
from html import escape as _escape_html


def printable(text: str) -> str:
    """Returns one line without control characters, which could send commands to a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)


def printable_lines(text: str) -> str:
    """Works like `printable`, but keeps the line breaks."""
    return "\n".join(map(printable, text.split("\n")))


def html(text: str) -> str:
    return _escape_html(printable(text))


def markdown(text: str) -> str:
    """Escapes a paragraph or a table cell, including the @, # and $ that GitHub interprets."""
    text = re.sub(
        r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text).strip()
    )
    # GitHub creates mentions and links even from escaped text. An invisible character prevents it.
    text = re.sub(r"(@|:(?=//)|\bwww(?=\.)|#(?=\d))", r"\1&#8288;", text)
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+=]+(?: |$)))", r"\1\\", text)


def csv_cell(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def figure_label(text: str, width: int = 60) -> str:
    """Shortens a plot's label to `width` characters by cutting out the middle.

    A `$` needs no escape, because the plot style turns off Matplotlib's math text.
    """
    text = printable(text)
    if len(text) > width:
        text = f"{text[: width // 2]}…{text[width // 2 + 1 - width :]}"
    # Matplotlib omits a label from the legend if it starts with an underscore.
    return f"\N{ZERO WIDTH SPACE}{text}" if text.startswith("_") else text
