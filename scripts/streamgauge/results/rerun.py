"""The command that makes another tool write one more result file."""

import shlex

from streamgauge.results import nvbench, pytest_benchmark
from streamgauge.results.context import Context


def command(context: Context, file: str, case: str = "") -> str:
    """Returns "" for a Google Benchmark program. `file` must already be quoted for the shell.

    With `case`, the command measures only the benchmark or the test that this case belongs to.
    """
    if context.measured_with == nvbench.TOOL:
        only = ["--benchmark", nvbench.benchmark_of(case)] if case else []
        return f"{shlex.join([context.executable or 'PROGRAM', *only])} --json {file}"
    if context.measured_with == pytest_benchmark.TOOL:
        return f"{shlex.join(['pytest', *filter(None, [case])])} --benchmark-json={file}"
    return f"python YOUR_SCRIPT {file}" if context.measured_with else ""
