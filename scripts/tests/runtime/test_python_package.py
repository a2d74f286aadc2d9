"""The package around the compiled module: its imports, its stubs and its examples."""

import ast
import os
import re
import shutil
import subprocess
import sys
from functools import reduce

import pytest
from built import ROOT
from python_programs import run_python

import streamgauge as sg
from streamgauge import _runtime

STUBS = ROOT / "scripts" / "streamgauge" / "_runtime"
EXAMPLES = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/reference/python.md").read_text())


def test_importing_every_name_loads_neither_matplotlib_nor_scipy():
    done = run_python("from streamgauge import *; import sys; print(*sys.modules)")
    assert "streamgauge._runtime" in done.stdout.split(), done.stderr
    assert not {"matplotlib", "scipy", "torch"} & set(done.stdout.split())


def test_without_the_module_the_command_line_runs_and_the_runtime_says_what_to_do(tmp_path):
    program = "import streamgauge.cli; print('loaded'); streamgauge.Stream"
    done = run_python(program, STREAMGAUGE_BUILD=str(tmp_path))
    assert done.stdout == "loaded\n"
    assert re.match("ImportError: .* run scripts/setup", done.stderr.splitlines()[-1])


def test_the_package_exports_all_of_the_modules_core():
    core = {name for name, value in vars(_runtime).items() if callable(value)}
    assert {name for name in core if not name.startswith("_")} <= set(sg.__all__)


def test_the_stubs_have_the_modules_names(tmp_path):
    # Copy only the stubs. Otherwise mypy would also read everything that the package imports.
    shutil.copytree(STUBS, tmp_path / "stubs" / "streamgauge" / "_runtime")
    (tmp_path / "stubs" / "streamgauge" / "__init__.pyi").touch()
    stubtest = [sys.executable, "-m", "mypy.stubtest", "--concise", "--ignore-disjoint-bases"]
    done = subprocess.run(
        [*stubtest, _runtime.__name__],
        env=os.environ | {"MYPYPATH": tmp_path / "stubs"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    findings = (done.stdout + done.stderr).splitlines()
    assert "streamgauge._runtime.Stream is inconsistent, metaclass differs" in findings
    # pybind11 supplies the metaclass, and the __init__ of a class that has no constructor.
    # Python shows the buffer protocol only from 3.12.
    expected = re.compile(r"metaclass differs|__init__ .* does not have \*args|buffer__")
    assert [line for line in findings if not expected.search(line)] == []


def functions_in(node, path=()):
    for child in node.body:
        if isinstance(child, ast.ClassDef) and not child.name.startswith("_"):
            yield from functions_in(child, (*path, child.name))
        elif isinstance(child, ast.FunctionDef):
            yield (*path, child.name), child


@pytest.mark.parametrize("stub", sorted(STUBS.glob("*.pyi")), ids=lambda stub: stub.stem)
def test_the_stubs_have_the_modules_parameters_and_it_has_docstrings(stub):
    """stubtest cannot check parameters, because pybind11 has them only in docstrings."""
    module = getattr(_runtime, stub.stem) if stub.stem != "__init__" else _runtime
    for path, function in functions_in(ast.parse(stub.read_text())):
        name = path[-1]
        if name.startswith("__") and name != "__init__":
            continue
        bound = reduce(getattr, path, module)
        if isinstance(bound, property):
            continue
        for parameter in ast.walk(function.args):
            if isinstance(parameter, ast.arg):
                parameter.annotation = None
        signatures = re.findall(rf"{name}\((.*)\) ->.*", bound.__doc__)
        # Remove the annotations, and keep the names and the defaults.
        plain = [re.sub(r": ([^,=[]|\[.*?\]+)+(= )?", r"\2", one) for one in signatures]
        assert ast.unparse(function.args) in [one.replace("= ", "=") for one in plain], path
        assert name == "__init__" or stub.stem != "__init__" or bound.__doc__.count("\n") > 1, path


@pytest.mark.parametrize("example", [e for e in EXAMPLES if "import torch" not in e], ids=len)
def test_the_manuals_examples_print_what_they_say(example):
    done = run_python(example)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == re.findall(r"print\(.*  # (.*)", example)


@pytest.mark.torch
def test_pytorch_can_be_imported_after_the_runtime():
    done = run_python("import streamgauge; streamgauge.Stream(); import torch")
    assert done.returncode == 0, done.stderr
