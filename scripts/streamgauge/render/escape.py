"""Text from files stays text wherever it is shown. HTML is escaped by the templates."""

import re


def printable(text: str) -> str:
    """One line with no control character, so no terminal command and no change of direction."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)


def markdown(text: str) -> str:
    """For running text or a table cell, also on GitHub, where @, # and $ have meanings."""
    text = re.sub(
        r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text).strip()
    )
    # No escape stops GitHub from making a mention or a link of these; an unseen character does.
    text = re.sub(r"(@|:(?=//)|\bwww(?=\.)|#(?=\d))", r"\1&#8288;", text)
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+=]+(?: |$)))", r"\1\\", text)


def csv_cell(text: str) -> str:
    """A spreadsheet takes a leading apostrophe to mean that no formula follows."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def figure_label(text: str, width: int = 60) -> str:
    """At most `width` characters, cut in the middle. The figure style keeps `$` from being math."""
    text = printable(text)
    if len(text) > width:
        text = f"{text[: width // 2]}…{text[width // 2 + 1 - width :]}"
    # A legend leaves out labels that start with an underscore.
    return f"\N{ZERO WIDTH SPACE}{text}" if text.startswith("_") else text
