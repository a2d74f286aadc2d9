"""Runs the programs in the build folder. $STREAMGAUGE_BUILD selects another build."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("STREAMGAUGE_BUILD", ROOT / "build")).resolve()

HAS_CUDA = "kernels.cu" in (BUILD / "compile_commands.json").read_text()
needs_cuda_build = pytest.mark.skipif(not HAS_CUDA, reason="built without the CUDA Toolkit")


def succeed(*command, timeout=480, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run(program, *arguments, stdin="", **environment):
    folder = "bin" if program.startswith("streamgauge") else "testing"
    return subprocess.run(
        [BUILD / folder / program, *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        input=stdin,
        capture_output=True,
        text=True,
        timeout=300,
    )


def check(program, *arguments, **environment):
    """Returns the exit status, and each rule's outcome by its id."""
    done = run(program, "--format=json", *arguments, **environment)
    assert done.stdout, done.stderr
    return done.returncode, {rule["id"]: rule for rule in json.loads(done.stdout)["checks"]}


def with_status(rules, *statuses):
    return {name: rule["detail"] for name, rule in rules.items() if rule["status"] in statuses}
