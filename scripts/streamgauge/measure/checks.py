"""The rule checks of one device."""

import json
from collections.abc import Sequence

from streamgauge.child import capture
from streamgauge.measure.serve import Json

_LIMIT = 600.0  # seconds; only a backstop, since the checker limits each rule by itself


def run_checks(checker: Sequence[str], device: str) -> list[Json]:
    """The outcome of every rule. A rule that fails is an outcome, not an error."""
    output, ending = capture([*checker, f"--device={device}", "--format=json"], _LIMIT)
    if ending.status not in (0, 1):
        raise ending.as_error(checker[0])
    try:
        return list(json.loads(output)["checks"])
    except (ValueError, KeyError, TypeError):
        raise ending.as_error(f"{checker[0]} gave no outcome and") from None
