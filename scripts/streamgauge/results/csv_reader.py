"""Reads Google Benchmark's CSV, including a file that was saved again from a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from streamgauge.results.google_benchmark import RESERVED_KEYS, errors_from, to_result, truncated
from streamgauge.results.model import Result

_HEADER = re.compile(
    r"^(?=.*\bname\b)(?=.*\breal_time\b)[^,;\t|\n]*([,;\t|])",
    re.IGNORECASE | re.MULTILINE,
)
_TEXT_COLUMNS = {"name", "time_unit", "label", "error_occurred", "error_message", ""}
_FIXED_COLUMNS = _TEXT_COLUMNS | {"iterations", "real_time", "cpu_time"}
_MAX_LINES = 5_000_000
_FALSE = {"false", "falsch", "faux", "falso", "onwaar", "0"}  # Spreadsheets translate it.

_Number = Callable[[str], float | None]


def read_csv(text: str, source: str) -> Result | None:
    """Returns None if `text` has no CSV header. Raises StreamgaugeError if it is damaged."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    header = _HEADER.search(text)
    if header is None:
        return None
    with errors_from(source):
        return _read_table(text, header, source)


def _read_table(text: str, header: re.Match[str], source: str) -> Result:
    if text.count("\n") > _MAX_LINES:
        raise ValueError(f"has over {_MAX_LINES:,} lines; split the run with --benchmark_filter")
    preamble, delimiter = text[: header.start()], header[1]
    first_line = preamble.count("\n")
    body = io.StringIO(text[header.start() :])
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
    try:
        table = [(first_line + reader.line_num, [c.strip() for c in cells]) for cells in reader]
    except csv.Error as error:
        raise ValueError(f"is damaged at line {first_line + reader.line_num}: {error}") from None
    columns = _columns(table[0][1])
    if "time_unit" not in columns:
        raise ValueError("has no time_unit column, so the unit of its times is unknown")

    is_truncated = not text.endswith("\n") and 0 < len(table[-1][1]) < len(columns)
    records = []
    for line, cells in table[1 : -1 if is_truncated else None]:
        if cells == table[0][1]:
            raise ValueError(f"contains a second run from line {line}; use one file for each")
        if any(cells[len(columns) :]) and delimiter == "," and cells[1].isdigit():
            raise ValueError(f"line {line} has more cells than the header; quote decimal commas")
        record = {column: cell for column, cell in zip(columns, cells, strict=False) if cell}
        if "real_time" in record or "cpu_time" in record or "error_occurred" in record:
            records.append((line, record))
        elif record.keys() >= {"name", "time_unit"} and record.get("iterations", "").isdigit():
            no_time = {"error_occurred": "true", "error_message": f"line {line} has no time"}
            records.append((line, record | no_time))
    number = _number_parser(records)
    rows = [_row(record, number) for _, record in records]
    document = {"context": _context(preamble, delimiter), "benchmarks": rows}
    return to_result(document, source, [truncated(source, len(rows))] if is_truncated else [])


def _columns(titles: list[str]) -> list[str]:
    """A counter never replaces a standard column or key. If it has such a name, it is ignored."""
    columns: list[str] = []
    for title in titles:
        if title.lower() in _FIXED_COLUMNS and title.lower() not in columns:
            columns.append(title.lower())
        else:
            columns.append("" if title in RESERVED_KEYS | _FIXED_COLUMNS else title)
    return columns


def _number_parser(records: list[tuple[int, dict[str, str]]]) -> _Number:
    """Returns a parser for the first number format that fits all the times.

    Formats without digit grouping come first, because Google Benchmark never groups digits.
    """
    times = [(line, r[c]) for line, r in records for c in ("real_time", "cpu_time") if c in r]
    spaces = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
    mismatches = []
    for decimal, grouping in ((".", ""), (",", ""), (".", "," + spaces), (",", "." + spaces)):
        digits = rf"(?:\d{{1,3}}(?:[{grouping}]\d{{3}})+|\d+)" if grouping else r"\d+"
        valid = re.compile(
            rf"[-+]?(?:{digits}(?:[{decimal}]\d+)?(?:e[-+]?\d+)?|nan|inf)", re.I | re.A
        )
        mismatch = next((time for time in times if not valid.fullmatch(time[1])), None)
        if mismatch is None:
            return partial(_number, valid, decimal, grouping)
        mismatches.append(mismatch)
    line, cell = max(mismatches)
    raise ValueError(f"line {line}: {cell[:40]!r} is not a number in the same format as the others")


def _number(valid: re.Pattern[str], decimal: str, grouping: str, cell: str) -> float | None:
    if not valid.fullmatch(cell):
        return None
    for mark in grouping:
        cell = cell.replace(mark, "")
    return float(cell.replace(decimal, "."))


def _row(record: dict[str, str], number: _Number) -> dict[str, Any]:
    row: dict[str, Any] = {
        column: cell if column in _TEXT_COLUMNS else number(cell) for column, cell in record.items()
    }
    row.setdefault("time_unit", "")
    flag = row.pop("error_occurred", None)
    if flag is not None and flag.lower() not in _FALSE:
        row["error_occurred"] = True
    elif flag is not None and "real_time" not in row:
        row.update(skipped=True, skip_message=row.get("error_message"))
    return row


def _context(preamble: str, delimiter: str) -> dict[str, object]:
    context: dict[str, object] = {}
    for padded in preamble.splitlines():
        line = padded.rstrip(delimiter).strip('"')
        if re.match(r"\d{4}-\d\d-\d\d[T ]\d|\d\d/\d\d/\d\d \d", line):
            context["date"] = line
        elif line.startswith("Running "):
            context["executable"] = line.removeprefix("Running ")
        elif cpus := re.match(r"Run on \((\d{1,9}) X (\d{1,9})", line):
            context.update(num_cpus=int(cpus[1]), mhz_per_cpu=int(cpus[2]))
        elif pair := re.fullmatch(r"([\w.]+): (.*)", line):
            context[pair[1]] = pair[2]
    return context
