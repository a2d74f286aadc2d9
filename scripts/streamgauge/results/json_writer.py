"""Encodes a result file, which is Google Benchmark's JSON with additional keys."""

import json
from collections.abc import Mapping, Sequence

from streamgauge.results.model import FORMAT

_Object = Mapping[str, object]


def encode_result(
    context: _Object,
    rows_by_case: Mapping[str, Sequence[_Object]],
    *,
    cases: Sequence[_Object] | None = None,
    checks: Sequence[_Object] | None = None,
    processes: Sequence[_Object] | None = None,
) -> bytes:
    """Returns the content of the file. A list that is None is omitted.

    The entries and rows keep every key that the benchmark gave them, such as `core`, `template`
    and `axes`. Each case's rows are numbered as if one process had repeated the case.
    """
    document = {
        "cases": cases,
        "context": {**context, "streamgauge_format": FORMAT},
        "checks": checks,
        "processes": processes,
        "benchmarks": [
            {**row, "family_index": family, "repetitions": len(rows), "repetition_index": index}
            for family, rows in enumerate(filter(None, rows_by_case.values()))
            for index, row in enumerate(rows)
        ],
    }
    members = (_member(key, value) for key, value in document.items() if value is not None)
    return ("{\n" + ",\n".join(members) + "\n}\n").encode()


def _member(key: str, value: object) -> str:
    """Puts each item of a list on one line, which is compact and easy to read in a diff."""
    if isinstance(value, Sequence) and value:
        items = ",\n".join(json.dumps(item, separators=(",", ":")) for item in value)
        return f"{json.dumps(key)}: [\n{items}\n]"
    return f"{json.dumps(key)}: {json.dumps(value, indent=1)}"
