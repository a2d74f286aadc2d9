"""--help and --version."""

import subprocess
import sys
from importlib.metadata import version

from typer.testing import CliRunner

from streamgauge.cli import app


def test_the_version_matches_the_installed_package():
    assert (
        CliRunner().invoke(app, ["--version"]).stdout == f"streamgauge {version('streamgauge')}\n"
    )


def test_help_imports_no_slow_module():
    command = [sys.executable, "-X", "importtime", "-m", "streamgauge", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports
    assert "matplotlib" not in imports
    assert "scipy" not in imports
