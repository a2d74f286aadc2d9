"""The cases that a program offers on a device, and the process that each of them needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from streamgauge.child import Environment
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.serve import Json, Server


@dataclass(frozen=True, slots=True)
class Listing:
    device: str
    device_kind: str
    cases: dict[str, Json]  # by name, each as a process with its environment describes it


def list_cases(command: Sequence[str], pattern: str = "") -> Listing:
    """Only a process that has a case's environment can tell whether the device runs that case."""
    wanted = compile_filter(pattern)
    with Server(command) as server:
        cases = {case["name"]: case for case in server.cases if wanted.search(case["name"])}
    for environment in sorted(set(map(environment_of, cases.values())) - {()}):
        with Server(command, environment) as own:
            theirs = (case for case in own.cases if environment_of(case) == environment)
            cases |= {case["name"]: case for case in theirs if case["name"] in cases}
    return Listing(server.device, server.device_kind, cases)


def environment_of(case: Json) -> Environment:
    return tuple(sorted((case.get("environment") or {}).items()))


def compile_filter(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise StreamgaugeError(f"--filter {pattern!r} is no regular expression: {error}") from None
