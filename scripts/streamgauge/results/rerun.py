"""The command that makes another tool write one more result file."""

import shlex

from streamgauge.results import nvbench, pytest_benchmark
from streamgauge.results.context import Context


def command(context: Context, file: str) -> str:
    """Returns "" for a Google Benchmark program. `file` must already be quoted for the shell."""
    if context.measured_with == nvbench.TOOL:
        return f"{shlex.quote(context.executable or 'PROGRAM')} --json {file}"
    if context.measured_with == pytest_benchmark.TOOL:
        return f"pytest --benchmark-json={file}"
    return f"python YOUR_SCRIPT {file}" if context.measured_with else ""
