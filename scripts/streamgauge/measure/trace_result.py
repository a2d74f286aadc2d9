"""Saves the counts from a trace as a result file."""

import contextlib
from datetime import datetime
from pathlib import Path

from streamgauge.analysis.trace.profile import Profile
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.working_tree import commit_context
from streamgauge.results import write
from streamgauge.results.json_writer import encode_result
from streamgauge.results.model import Count
from streamgauge.results.read import load
from streamgauge.version import VERSION


def check_target(path: Path) -> None:
    """A trace is a JSON file too, so a slip in the arguments must not overwrite one."""
    if path.suffix.lower() != ".json" or path.name.startswith("."):
        raise StreamgaugeError(f"--save {path} must end in .json and not start with a dot")
    with contextlib.suppress(StreamgaugeError):
        if not path.exists() or load(path).context.measured_with == Count.TOOL:
            return
    raise StreamgaugeError(
        f"--save {path} exists and was not saved by {Count.TOOL}; use another name"
    )


def save(profile: Profile, path: Path, commit: str | None) -> None:
    trace = profile.trace
    if not trace.is_launch_or_copy().any():  # Its counts would pass any gate.
        raise StreamgaugeError(f"{trace.source}: has no launch or copy, so nothing was saved")
    context = {
        "date": datetime.now().astimezone().isoformat(),
        "measured_with": Count.TOOL,
        "streamgauge_version": VERSION,
        "profiler": trace.profiler,
        "device_name": trace.device_name,
        "device_kind": "gpu",
        "incomplete": "; ".join(f"the trace {each}" for each in trace.damage),
        **({"commit": commit} if commit else commit_context()),
    }
    content = encode_result(
        {key: value for key, value in context.items() if value},
        {case.name: [case.row] for case in profile.counts},
        cases=[case.entry for case in profile.counts],
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write.overwrite(path, content)
    except OSError as error:
        raise StreamgaugeError(f"cannot write {path}: {error.strerror}") from None
