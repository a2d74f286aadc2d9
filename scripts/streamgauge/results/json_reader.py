"""Google Benchmark's JSON as it is found: amid other output, cut short, or from old versions."""

import json
import re
from typing import Any

from streamgauge.results.model import ReadWarning

_decode = json.JSONDecoder(strict=False).raw_decode

_START = re.compile(r'\{\s*"(?:context|benchmarks|cases|checks)"\s*:\s*[\[{]')
_MEMBER = re.compile(r'\s*[{,]\s*"(\w+)"\s*:\s*')
_ROW_OR_END = re.compile(r'\{(?=\s*")|\](?=\s*(?:\}|,\s*"|\Z))')
_ROW = re.compile(r'\{\s*"name"\s*:')
# Before 1.5, non-finite numbers were spelled as C does and Windows paths were not escaped.
_C_NON_FINITE = re.compile(r'(": ?)-?(?:nan(?:\(ind\))?|inf)(?=\s*[,}])')
_EXECUTABLE = re.compile(r'"executable": "[^"\n]*')


def read_json(text: str) -> tuple[dict[str, Any], list[ReadWarning]] | None:
    """The document and what was passed over; None if there is none; ValueError if it is damaged."""
    try:
        whole = json.loads(text)
    except ValueError:
        pass
    else:
        return (whole, []) if isinstance(whole, dict) else None
    if "nan" in text or "inf" in text:
        text = _C_NON_FINITE.sub(r"\1NaN", text)
    text = _EXECUTABLE.sub(lambda path: re.sub(r"\\+", "/", path[0]), text, count=1)
    start = _START.search(text)
    if start is None:
        return None
    try:
        document, warnings, end = _members(text, start.start())
    except json.JSONDecodeError as error:
        raise ValueError(f"is damaged at line {error.lineno}: {error.msg}") from None
    if _START.search(text, end):
        raise ValueError("holds more than one run; give each its own file, and name their folder")
    return document, warnings


def _members(text: str, at: int) -> tuple[dict[str, Any], list[ReadWarning], int]:
    document: dict[str, Any] = {"benchmarks": []}
    warnings: list[ReadWarning] = []
    whole = False
    while member := _MEMBER.match(text, at):
        if member[1] == "benchmarks" and text.startswith("[", member.end()):
            at, whole = _rows(text, member.end() + 1, document["benchmarks"], warnings)
        else:
            try:
                document[member[1]], at = _decode(text, member.end())
            except json.JSONDecodeError as error:
                if text.find('"benchmarks"', error.pos) >= 0:
                    raise
                whole = False
                break
    if not (whole and text[at:].lstrip(", \t\r\n").startswith("}")):
        text = f"is truncated; read its {len(document['benchmarks'])} whole rows"
        warnings.append(ReadWarning("truncated", text))
    return document, warnings, at


def _rows(text: str, at: int, rows: list[Any], warnings: list[ReadWarning]) -> tuple[int, bool]:
    """Collect whole rows; return where they end, and whether the list was closed."""
    while token := _ROW_OR_END.search(text, at):
        if _START.match(text, token.start()):
            break
        if not warnings and text[at : token.start()].strip(", \t\r\n"):
            warnings.append(
                ReadWarning("other_output", "has other output between its rows, which was ignored")
            )
        if token[0] == "]":
            return token.end(), True
        try:
            row, at = _decode(text, token.start())
        except json.JSONDecodeError as error:
            if _ROW.search(text, error.pos):
                raise
            break
        rows.append(row)
    return at, False
