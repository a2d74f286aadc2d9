"""Fixtures shared by several test files."""

import importlib
from pathlib import Path

import pytest
from staged_binaries import Stage


@pytest.fixture
def stage(tmp_path, monkeypatch):
    """Returns a function that installs fake binaries, which behave as its arguments specify."""
    monkeypatch.setenv("STREAMGAUGE_BIN", str(tmp_path / "bin"))
    monkeypatch.chdir(tmp_path)
    return lambda **script: Stage(tmp_path / "bin", **script)


@pytest.fixture
def script(monkeypatch):
    """Returns a function that imports a module of scripts/evaluate by name."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "evaluate")
    return importlib.import_module
