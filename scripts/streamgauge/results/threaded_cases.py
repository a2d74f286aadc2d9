"""Google Benchmark 1.9.0 stopped dividing the time of a case by its number of threads."""

import re

from streamgauge.results.model import Result


def is_threaded(name: str) -> bool:
    return bool(re.search(r"/threads:(?!1\b)\d+(#\d+)?$", name))


def divides_by_threads(run: Result) -> bool:
    """Whether Google Benchmark is older than 1.9.0. A file without a version predates 1.8.4."""
    return (run.context.library_version or (0, 0)) < (1, 9)
