"""The rule checks of one device."""

import json

from streamgauge.measure import binaries
from streamgauge.measure.child import capture
from streamgauge.measure.serve import Json

_LIMIT = 600.0  # seconds; only a backstop, since the checker limits each rule by itself


def run_checks(device: str, checker: str | None = None) -> list[Json]:
    """The outcome of every rule. A rule that fails is an outcome, not an error."""
    checker = checker or binaries.find(binaries.CHECK)
    output, ending = capture([checker, f"--device={device}", "--format=json"], _LIMIT)
    if ending.status not in (0, 1):
        raise ending.as_error(checker)
    try:
        return list(json.loads(output)["checks"])
    except (ValueError, KeyError, TypeError):
        raise ending.as_error(f"{checker} gave no outcome and") from None
