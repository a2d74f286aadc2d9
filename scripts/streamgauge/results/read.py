"""Loads a result file in any supported format, whichever program wrote it."""

import gzip
import io
import json
import zlib
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.results.csv_reader import read_csv
from streamgauge.results.google_benchmark import errors_from
from streamgauge.results.json_formats import KNOWN_FORMATS
from streamgauge.results.json_reader import read_json
from streamgauge.results.model import Result

MAX_BYTES = 256 * 2**20
SUFFIXES = (".json", ".csv", ".json.gz", ".csv.gz")


def load(path: Path) -> Result:
    """Reads a file of one device. On failure, raises StreamgaugeError with the name and cause."""
    return _only(load_devices(path))


def load_devices(path: Path) -> list[Result]:
    """Like `load`, but returns a result for each device. Only NVBench writes several to a file."""
    with errors_from(str(path)):
        try:
            data = _read_bytes(path)
        except (OSError, zlib.error) as error:
            raise ValueError(f"cannot be read: {getattr(error, 'strerror', '') or error}") from None
        return _parse_devices(data.decode(json.detect_encoding(data), "replace"), str(path))


def parse(text: str, source: str) -> Result:
    """Reads the text of a result file, or the captured output of a benchmark."""
    return _only(_parse_devices(text, source))


def result_files(path: Path) -> list[Path]:
    """Returns the result files directly inside a folder, sorted by name, or else `path` itself."""
    try:
        if not path.is_dir():
            return [path]
        named = (p for p in path.iterdir() if p.name.lower().endswith(SUFFIXES))
        files = sorted(p for p in named if not p.name.startswith(".") and not p.is_dir())
    except OSError as error:
        raise StreamgaugeError(f"{path}: cannot be read: {error.strerror}") from None
    if not files:
        raise StreamgaugeError(
            f"{path}: contains no result file (*.json or *.csv, or .gz of either)"
        )
    return files


def _parse_devices(text: str, source: str) -> list[Result]:
    if not text or text.isspace():
        raise StreamgaugeError(f"{source}: is empty; did the benchmark's filter match nothing?")
    if results := read_json(text, source):
        return results
    if result := read_csv(text, source):
        return [result]
    raise StreamgaugeError(f"{source}: is in an unknown format; it is not {KNOWN_FORMATS}")


def _only(results: list[Result]) -> Result:
    if results[1:]:
        raise StreamgaugeError(
            f"{results[0].source}: holds {len(results)} devices, where one is expected"
        )
    return results[0]


def _read_bytes(path: Path) -> bytes:
    too_large = StreamgaugeError(
        f"{path}: is over {MAX_BYTES // 2**20} MB uncompressed; "
        "split the run with --benchmark_filter"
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
            pass  # Treat a truncated archive like a truncated file, whose complete rows are usable.
    return data.getvalue()
