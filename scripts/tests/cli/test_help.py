"""--help and --version."""

import re
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from streamgauge.cli import app

COMMANDS = get_command(app).commands


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_ends_with_an_example_that_parses(command):
    text = CliRunner().invoke(app, [*command.split(), "--help"]).stdout
    _, examples = text.split("Example:\n")
    assert examples.strip()
    for example in examples.splitlines():
        program, name, *arguments = shlex.split(example)
        assert program == "streamgauge"
        assert command in ("", name)
        COMMANDS[name].make_context(name, arguments)  # This raises an error for a wrong option.


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_80_columns_and_has_no_parser_notation(command):
    text = CliRunner().invoke(app, [command, "--help"], terminal_width=80).stdout
    options, _ = text.split("Example:\n")
    assert max(map(len, options.splitlines())) <= 80
    assert not re.findall(r"<[^>]*>|\w\[\w+\]|\w-\n", options)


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
