"""Loads the compiled module in place of this package. The .pyi files here describe that module."""

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

_package = Path(__file__).resolve().parents[1]
if (_package / "_native").is_dir():  # installed from a wheel
    _prefix = _package / "_native"
else:
    _prefix = Path(os.environ.get("STREAMGAUGE_BUILD") or _package.parents[1] / "build").absolute()
_file = _prefix / "python" / f"_runtime{EXTENSION_SUFFIXES[0]}"

_spec = spec_from_file_location(__name__, _file)
if not (_file.is_file() and _spec and _spec.loader):
    raise ImportError(
        f"streamgauge's runtime is not built for this Python ({_file} does not exist); "
        "run scripts/setup in a checkout, or install streamgauge with pip",
        name=__name__,
    )
_module = module_from_spec(_spec)
_spec.loader.exec_module(_module)
sys.modules[__name__] = _module
