"""Reads a JSON result, even if it is truncated, old, or mixed with other output."""

import json
import re
from typing import Any

from streamgauge.results.google_benchmark import errors_from, truncated
from streamgauge.results.json_formats import to_results
from streamgauge.results.model import ReadWarning, Result

# A real file of the largest allowed size has fewer. Each takes up to 200 bytes of memory to parse.
_MAX_CONTAINERS = 4_000_000
_MAX_VALUES = 25_000_000

_START = re.compile(
    r'\{\s*"(?:(?:context|benchmarks|cases|checks|machine_info)"\s*:\s*[\[{]|meta"\s*:\s*\{\s*"argv")'
)
_MEMBER = re.compile(r'\s*[{,]\s*"(\w+)"\s*:\s*')
_ROW_OR_END = re.compile(r'\{(?=\s*")|\](?=\s*(?:\}|,\s*"|"\w+":|\Z))')
_ROW = re.compile(r'\{\s*"name"\s*:')
# The end of the document or of one of its lists. Text that has one was not cut off before it.
_CLOSING = re.compile(r'[\]}]\s*\}[ \t\r]*$|\]\s*,\s*"\w+"\s*:', re.MULTILINE)
_TRAILING_COMMA = re.compile(r",(?=\s*[\]}])")
_STRING_OR_TRAILING_COMMA = re.compile(
    rf'("[^"\\\n]*(?:\\.[^"\\\n]*)*"?)|{_TRAILING_COMMA.pattern}'
)
# Versions before 1.5 write non-finite numbers as C prints them, and do not escape Windows paths.
_C_NON_FINITE = re.compile(r'(": ?)-?(?:nan(?:\(ind\))?|inf)(?=\s*[,}])')
_EXECUTABLE = re.compile(r'"executable": "[^"\n]*')


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A row lists its counters last, so one named `real_time` must not replace the earlier key."""
    members = dict(pairs)
    if len(members) < len(pairs) and pairs[0][0] == "name":
        members.update(reversed(pairs))
    return members


_decode = json.JSONDecoder(strict=False, object_pairs_hook=_object).raw_decode


def read_json(text: str, source: str) -> list[Result]:
    """Returns a result for each device, if there is any. Raises StreamgaugeError for damage."""
    with errors_from(source):
        if text.count("[") + text.count("{") > _MAX_CONTAINERS or text.count(",") > _MAX_VALUES:
            raise ValueError("has too many values to read; split the run with --benchmark_filter")
        try:
            document = json.loads(text, object_pairs_hook=_object)
        except ValueError:
            return _recover(text, source)
    return to_results(document, source) if isinstance(document, dict) else []


def _recover(text: str, source: str) -> list[Result]:
    """Extracts a result from text that is not valid JSON as a whole."""
    if "nan" in text or "inf" in text:
        text = _C_NON_FINITE.sub(r"\1NaN", text)
    text = _EXECUTABLE.sub(lambda path: re.sub(r"\\+", "/", path[0]), text, count=1)
    start = _START.search(text)
    if start is None:
        return []
    text, commas = _without_trailing_commas(text, start.start(), source)
    try:
        document, warnings, end = _members(text, start.start(), source)
    except json.JSONDecodeError as error:
        raise ValueError(f"is damaged at line {error.lineno}: {error.msg}") from None
    if _START.search(text, end):
        raise ValueError("contains more than one run; use one file for each, and pass their folder")
    return to_results(document, source, commas + warnings)


def _without_trailing_commas(text: str, at: int, source: str) -> tuple[str, list[ReadWarning]]:
    """JSON forbids a comma before a closing bracket, but an edit by hand often leaves one."""
    if not _TRAILING_COMMA.search(text, at):
        return text, []
    first = next((m for m in _STRING_OR_TRAILING_COMMA.finditer(text, at) if not m[1]), None)
    if first is None:
        return text, []
    line = text.count("\n", 0, first.start()) + 1
    message = f"{source}: has a trailing comma at line {line}, which was ignored"
    cleaned = text[:at] + _STRING_OR_TRAILING_COMMA.sub(r"\1", text[at:])
    return cleaned, [ReadWarning("trailing_comma", message)]


def _members(text: str, at: int, source: str) -> tuple[dict[str, Any], list[ReadWarning], int]:
    """Parses the object at `at` one member at a time. Also returns where parsing stopped."""
    document: dict[str, Any] = {"benchmarks": []}
    warnings: list[ReadWarning] = []
    complete = False
    while member := _MEMBER.match(text, at):
        if member[1] == "benchmarks" and text.startswith("[", member.end()):
            at, complete, other_output = _rows(text, member.end() + 1, document["benchmarks"])
            if other_output and not warnings:
                message = f"{source}: has other output between its rows, which was ignored"
                warnings.append(ReadWarning("other_output", message))
        else:
            try:
                document[member[1]], at = _decode(text, member.end())
            except json.JSONDecodeError as error:
                if text.find('"benchmarks"', error.pos) >= 0 or _CLOSING.search(text, error.pos):
                    raise
                complete = False
                break
    if not (complete and text[at:].lstrip(", \t\r\n").startswith("}")):
        if complete and _CLOSING.search(text, at):
            raise json.JSONDecodeError("Expecting ',' and a key, or '}'", text, at)
        warnings.append(truncated(source, len(document["benchmarks"])))
    return document, warnings, at


def _rows(text: str, at: int, rows: list[Any]) -> tuple[int, bool, bool]:
    """Appends the complete rows to `rows`.

    Returns where they end, whether the list was closed, and whether other text lay between them.
    """
    other_output = False
    while token := _ROW_OR_END.search(text, at):
        if _START.match(text, token.start()):
            break
        if text[at : token.start()].strip(", \t\r\n"):
            other_output = True
        if token[0] == "]":
            return token.end(), True, other_output
        try:
            row, at = _decode(text, token.start())
        except json.JSONDecodeError as error:
            if _ROW.search(text, error.pos) or _CLOSING.search(text, error.pos):
                raise
            break
        rows.append(row)
    else:
        if not _START.search(text, at) and _CLOSING.search(text, at):
            raise json.JSONDecodeError("Expecting a row or ']'", text, at)
    return at, False, other_output
