"""Finds the reference runs that come with streamgauge. They are the GPU runs in reports/."""

import re
from pathlib import Path

from streamgauge.results.model import Result
from streamgauge.results.read import load

_PACKAGE = Path(__file__).resolve().parents[1]
_FOLDERS = _PACKAGE / "_native/reports", _PACKAGE.parents[1] / "reports"  # In a wheel, or not.


def built_in(device_name: str) -> Result | None:
    """Returns the reference run for a GPU model, such as "NVIDIA H200", if there is one."""
    name = "-".join(re.findall(r"[a-z0-9]+", device_name.lower()))[:100]
    files = (folder / name / "cuda-0.json" for folder in _FOLDERS if name)
    runs = (load(file) for file in files if file.is_file())
    return next((run for run in runs if run.context.device_name == device_name), None)
