"""Fixtures shared by several test files."""

import importlib
import secrets
from pathlib import Path

import pytest
from staged_binaries import Stage


@pytest.fixture(autouse=True)
def build_cache(tmp_path_factory, monkeypatch):
    """Gives each test its own build cache, and returns the folder of its entries."""
    root = tmp_path_factory.getbasetemp() / "build-caches" / secrets.token_hex(8)
    monkeypatch.setenv("STREAMGAUGE_CACHE", str(root))
    monkeypatch.delenv("STREAMGAUGE_CACHE_GB", raising=False)
    return root / "builds"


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
