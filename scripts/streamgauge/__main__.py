"""Starts the command line, after checking the Python version and the required packages.

A bundle runs with the Python of the target machine, which may not meet these requirements.
"""

import re
import signal
import sys
from importlib.util import find_spec

_MINIMUM_VERSION = (3, 10)
_MINIMUM_TYPER = (0, 18)
_REQUIRED_PACKAGES = ("jinja2", "matplotlib", "numpy", "rich", "scipy", "typer")


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # There are no results to save yet.
    if sys.version_info < _MINIMUM_VERSION:
        _fail("is older than Python 3.10; set PYTHON to a newer interpreter")
    missing = " ".join(name for name in _REQUIRED_PACKAGES if not find_spec(name))
    if missing:
        _fail(f"lacks packages; run `pip install {missing}`, or set PYTHON to another interpreter")

    import typer

    # With a current Click, an older Typer prints the version and exits with 0 for every command.
    if tuple(map(int, re.findall(r"\d+", typer.__version__)[:2])) < _MINIMUM_TYPER:
        _fail(f"has Typer {typer.__version__}; run `pip install 'typer>=0.18'`, or set PYTHON")

    from streamgauge import cli

    cli.main()


def _fail(problem: str) -> None:
    print(f"streamgauge: {sys.executable} {problem}", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main()
