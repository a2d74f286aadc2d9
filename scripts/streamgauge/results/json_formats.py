"""Recognizes the tool that wrote a JSON document, and converts the document to results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from streamgauge.results import nvbench, pytest_benchmark
from streamgauge.results.google_benchmark import errors_from, to_result
from streamgauge.results.json_values import Object, objects
from streamgauge.results.model import ReadWarning, Result

KNOWN_FORMATS = (
    "Google Benchmark's JSON or CSV (--benchmark_out=FILE), NVBench's JSON (--json FILE) "
    "or pytest-benchmark's JSON (--benchmark-json=FILE)"
)
_WARNING_LABEL = "warning: "
# Every row of Google Benchmark has at least one of these keys.
_ROW_KEYS = {"real_time", "cpu_time", "run_type", "error_occurred", "skipped", "big_o", "rms"}


def to_results(document: Object, source: str, warnings: Sequence[ReadWarning] = ()) -> list[Result]:
    """Returns one result for each device. An error names `source` and the cause."""
    with errors_from(source):
        is_truncated = any(warning.kind == "truncated" for warning in warnings)
        if is_truncated and not document["benchmarks"] and not document.get("cases"):
            raise ValueError("ends before its first complete row; run the benchmark again")
        results = []
        for each in _convert(document):
            result = to_result(each, source, warnings)
            found = (*result.warnings, *_case_warnings(each, result))
            results.append(replace(result, warnings=found))
        return results


def _convert(document: Object) -> Sequence[Object]:
    """Returns documents in our own format, which includes Google Benchmark's."""
    if "benchmarks" not in document:
        raise ValueError(f'is in an unknown format, with no "benchmarks" list; use {KNOWN_FORMATS}')
    rows = document["benchmarks"] or []
    if isinstance(rows, list) and any(type(r) is not dict or _ROW_KEYS & r.keys() for r in rows):
        return [document]
    if nvbench.is_nvbench(document):
        return nvbench.convert(document)
    if pytest_benchmark.is_pytest_benchmark(document):
        return pytest_benchmark.convert(document)
    if rows:
        raise ValueError(f"is in an unknown format; use {KNOWN_FORMATS}")
    return [document]


def _case_warnings(document: Object, result: Result) -> Iterator[ReadWarning]:
    """Yields the warnings that were stored with the cases, once for each distinct text."""
    affected: dict[str, list[str]] = {}
    for case in objects(document, "cases"):
        texts = case.get("warnings")
        for text in texts if isinstance(texts, list) else []:
            affected.setdefault(str(text), []).append(case["name"])
    for name, measured in result.cases.items():  # The C++ harness puts its warnings in the label.
        if measured.label.startswith(_WARNING_LABEL):
            affected.setdefault(measured.label.removeprefix(_WARNING_LABEL), []).append(name)
    for text, names in affected.items():
        message = f"{result.source}: {', '.join(names)}: {text}"
        yield ReadWarning("measurement", message.encode(errors="replace").decode())
