"""Every documented Python name of release 0.1 (commit d889968) still accepts the same calls.

signatures.txt lists them. A later release may add optional parameters.
"""

import ast
import inspect
import pkgutil
import re
from inspect import Parameter
from pathlib import Path

import pytest

import streamgauge
from streamgauge.results.read import load

HERE = Path(__file__).parent
LINES = re.findall(r"^streamgauge.*", (HERE / "signatures.txt").read_text(), re.M)


def parse_signature(parameters):
    """Converts text such as `a: int, *, b=1` to a signature without annotations."""
    tree = ast.parse(f"def function({parameters}): pass")
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
    namespace = {}
    exec(compile(tree, "<signature>", "exec"), namespace)
    return inspect.signature(namespace["function"])


def overloads(function):
    if inspect.isfunction(function):
        return [inspect.signature(function)]
    # pybind11 gives signatures only in the docstring.
    found = re.findall(rf"{function.__name__}\((.*)\) ->", function.__doc__)
    return [parse_signature(parameters) for parameters in found]


def is_compatible(old, new):
    """Whether every call that `old` accepts has the same meaning under `new`."""
    positions = list(new.parameters)
    for index, before in enumerate(old.parameters.values()):
        after = new.parameters.get(before.name)
        if after is None or after.kind not in (before.kind, Parameter.POSITIONAL_OR_KEYWORD):
            return False
        if before.kind < Parameter.VAR_POSITIONAL and positions.index(before.name) != index:
            return False
        if before.default is not Parameter.empty and after.default is Parameter.empty:
            return False
        if before.default not in (Parameter.empty, ..., after.default):
            return False
    return all(
        added.default is not Parameter.empty
        or added.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        for added in new.parameters.values()
        if added.name not in old.parameters
    )


@pytest.mark.parametrize(
    "line",
    [pytest.param(line, marks=[pytest.mark.torch] * (".torch." in line)) for line in LINES],
    ids=lambda line: line.partition("(")[0],
)
def test_name(line):
    name, parameters, base = re.fullmatch(r"([\w.]+)(?:\((.*)\)| is (.*))?", line).groups()
    parent_name, _, member = name.rpartition(".")
    parent = pkgutil.resolve_name(parent_name)
    if member in getattr(parent, "__dataclass_fields__", ()):
        return
    found = getattr(parent, member)
    if base:
        assert issubclass(found, pkgutil.resolve_name(base))
    if parameters is not None:
        old, new = parse_signature(parameters), overloads(found)
        assert any(is_compatible(old, each) for each in new), f"{line} has become {new}"


@pytest.mark.parametrize(
    ("new", "compatible"),
    [
        ("a, b=1, *, c=2", True),
        ("a=0, b=1, added=0, c=2, **more", True),
        ("a, b=1", False),
        ("renamed, b=1, *, c=2", False),
        ("a, added=0, b=1, *, c=2", False),
        ("a, *, b=1, c=2", False),
        ("a, /, b=1, *, c=2", False),
        ("a, b, *, c=2", False),
        ("a, b=5, *, c=2", False),
        ("a, b=1, *, c=2, required", False),
    ],
)
def test_only_compatible_changes_to_a_signature_pass(new, compatible):
    assert is_compatible(parse_signature("a, b=1, *, c=2"), parse_signature(new)) == compatible


def test_keys_of_memory_stats_and_snapshots():
    assert set(streamgauge.memory_stats("host")) >= {
        *("allocated_bytes", "pending_bytes", "reserved_bytes"),
        *("peak_allocated_bytes", "peak_reserved_bytes"),
        *("allocations", "segment_allocations", "retries", "out_of_memory_errors"),
    }
    assert set(streamgauge.memory_snapshot("host")) >= {"segments", "device_traces"}


def test_the_manuals_way_to_read_a_result_file():
    result = load(HERE.parent / "support" / "format-1.json")
    times = [sample.real_ns for sample in result.cases["create/event/pooled"].samples]
    assert times[0] == 28.781641
