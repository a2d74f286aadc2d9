"""Load a result file: Google Benchmark's JSON or CSV, ours or anyone's."""

import gzip
import io
import json
import zlib
from dataclasses import replace
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.results.csv_reader import read_csv
from streamgauge.results.google_benchmark import to_result
from streamgauge.results.json_reader import read_json
from streamgauge.results.model import Result

MAX_BYTES = 256 * 2**20
SUFFIXES = (".json", ".csv", ".json.gz", ".csv.gz")


def load(path: Path) -> Result:
    """Read one file, or raise StreamgaugeError with its name and the cause."""
    try:
        data = _unpacked(path)
    except (OSError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise StreamgaugeError(f"{path}: cannot be read: {cause}") from None
    return parse(data.decode(json.detect_encoding(data), "replace"), str(path))


def parse(text: str, source: str) -> Result:
    """Read the text of a file, or a benchmark's captured output."""
    if not text or text.isspace():
        raise StreamgaugeError(f"{source}: is empty; did the benchmark's filter match nothing?")
    try:
        found = read_json(text) or read_csv(text)
    except RecursionError:
        raise StreamgaugeError(f"{source}: is nested too deeply to be a result file") from None
    except ValueError as error:
        raise StreamgaugeError(f"{source}: {error}") from None
    if found is None:
        raise StreamgaugeError(
            f"{source}: is not Google Benchmark's JSON or CSV; write one with --benchmark_out=FILE"
        )
    document, warnings = found
    result = to_result(document, source)
    if warnings and not result.cases:
        raise StreamgaugeError(f"{source}: ends before its first whole row; measure again")
    return replace(result, warnings=tuple(replace(w, text=f"{source}: {w}") for w in warnings))


def result_files(path: Path) -> list[Path]:
    """The file itself, or the result files directly inside a folder, by name."""
    try:
        if not path.is_dir():
            return [path]
        named = (p for p in path.iterdir() if p.name.lower().endswith(SUFFIXES))
        files = sorted(p for p in named if not p.name.startswith(".") and not p.is_dir())
    except OSError as error:
        raise StreamgaugeError(f"{path}: cannot be read: {error.strerror}") from None
    if not files:
        raise StreamgaugeError(f"{path}: holds no result file (*.json or *.csv, gzipped or not)")
    return files


def _unpacked(path: Path) -> bytes:
    too_large = StreamgaugeError(
        f"{path}: is over {MAX_BYTES // 2**20} MB unpacked; split the run with --benchmark_filter"
    )
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    data = io.BytesIO()
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        try:
            while chunk := stream.read1(2**20):
                data.write(chunk)
                if data.tell() > MAX_BYTES:
                    raise too_large
        except EOFError:
            pass  # A cut archive is a cut file, whose whole rows still count.
    return data.getvalue()
