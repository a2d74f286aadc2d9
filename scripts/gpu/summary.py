"""Writes README.md for a folder of results from scripts/gpu-check.

    summary.py FOLDER

It gives the outcome of each part, and answers each open question of reports/README.md or marks it
as open. It needs only the standard library, so it also works where the command line does not.
"""

import csv
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from streamgauge.analysis.statistics import summary
from streamgauge.render.numbers import count, duration, quantity
from streamgauge.results.context import Context
from streamgauge.results.model import Result
from streamgauge.results.read import load

CALLS = ("query", "record", "wait", "synchronize")
NO_RESULT = Result("", Context(), {})


@dataclass(frozen=True)
class Evidence:
    """One observation, or with `missing` the reason why there is none."""

    text: str
    missing: bool = False


class Results:
    """What one run of gpu-check has left in a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        lines = (folder / "parts.txt").read_text().splitlines()
        self.parts = dict(line.split(": ", 1) for line in lines)
        self.run = next(map(load, folder.glob("*.json")), NO_RESULT)
        self.layers = next(map(load, folder.glob("layers/*.json")), NO_RESULT)

    def part(self, name: str) -> Evidence:
        outcome = self.parts.get(name, "not run: it was not chosen")
        settled = outcome.startswith(("passed", "FAILED"))
        return Evidence(f"The part `{name}`: {outcome}", missing=not settled)

    def rules(self, *patterns: str) -> Iterator[Evidence]:
        for pattern in patterns:
            checks = [check for check in self.run.checks if fnmatchcase(check.id, pattern)]
            if not checks:
                yield Evidence(f"`{pattern}` was not run", missing=True)
            for check in checks:
                detail = ": " + " ".join(check.detail.split()) if check.detail else ""
                missing = check.status in ("skip", "inconclusive")
                yield Evidence(f"`{check.id}` ({check.status}){detail}", missing)

    def case(self, name: str, *counters: str) -> Evidence:
        """The time of a case, and these of its counters."""
        found = [value(self.run, name, counter) for counter in ("", *counters)]
        if found[0] is None:
            return why_not_measured(self.run, name)
        others = "".join(
            f", `{counter}` {quantity(each.median, 'ns' if each.unit == 'ns' else '')}"
            for counter, each in zip(counters, found[1:], strict=True)
            if each
        )
        return Evidence(f"`{name}`: {with_range(found[0])}{others}")


def value(result: Result, name: str, counter: str = "") -> summary.Summary | None:
    values = summary.counters(result).get(counter, {}) if counter else summary.times(result)
    return values.get(name)


def why_not_measured(result: Result, name: str) -> Evidence:
    case = result.cases.get(name)
    reason = case and (case.skip or next(iter(case.errors), None))
    return Evidence(f"`{name}` was not measured" + (f": {reason}" if reason else ""), missing=True)


def with_range(time: summary.Summary) -> str:
    if time.count == 1:
        return f"{duration(time.median)} (one sample)"
    return f"{duration(time.median)} ({duration(time.low)} to {duration(time.high)})"


def against_limit(what: str, measured: summary.Summary, limit_ns: float) -> Evidence:
    """A target is met or missed only if the whole range of several samples agrees."""
    text = f"{what}: {with_range(measured)}, for a limit of {duration(limit_ns)}"
    if measured.count < 3 or measured.low <= limit_ns < measured.high:
        return Evidence(f"{text}; too noisy to decide", missing=True)
    return Evidence(f"{text}; {'met' if measured.high <= limit_ns else '**missed**'}")


def overlap_beside_a_gate(results: Results) -> Iterator[Evidence]:
    undecided = [check.id for check in results.run.checks if check.status == "inconclusive"]
    yield from results.rules("order.overlap", *(id for id in undecided if id != "order.overlap"))


def wrapper_cost(results: Results) -> Iterator[Evidence]:
    for call in CALLS:
        for below, counter in (("runtime", "concrete_adds_ns"), ("concrete", "generic_adds_ns")):
            name = f"layer/{call}/{below}"
            time, added = value(results.run, name), value(results.run, name, counter)
            if time and added:
                limit = max(0.02 * time.median, 2) if below == "runtime" else 5
                yield against_limit(f"`{counter}` of `{name}`", added, limit)
            else:
                yield why_not_measured(results.run, name)


def python_cost(results: Results) -> Iterator[Evidence]:
    if results.layers is NO_RESULT:
        yield Evidence(results.part("torch").text, missing=True)
        return
    for call in (*CALLS, "current_stream"):
        names = f"layer/{call}/python", f"layer/{call}/torch_cuda"
        ours, theirs = (value(results.layers, name) for name in names)
        if ours and theirs:
            yield against_limit(f"`{names[0]}` against PyTorch", ours, theirs.median)
        else:
            yield why_not_measured(results.layers, names[1] if ours else names[0])


def duels(results: Results) -> Iterator[Evidence]:
    yield results.part("duels")
    for path in sorted(results.folder.glob("duel-*.csv")):
        rows = list(csv.DictReader(path.read_text().splitlines()))
        for planted, what in (False, "identical code"), (True, "a planted slowdown of 5%"):
            verdicts = Counter(
                row["verdict"] for row in rows if row["name"].startswith("planted/") == planted
            )
            tally = ", ".join(f"{n} {verdict}" for verdict, n in verdicts.most_common())
            undecided = not verdicts.keys() - {"inconclusive"}
            yield Evidence(f"[{path.name}]({path.name}), {what}: {tally}", missing=undecided)


Question = Callable[[Results], Sequence[Evidence] | Iterator[Evidence]]

QUESTIONS: dict[str, Question] = {
    "Why does a query that says done cost more than one that says pending?": lambda r: [
        *(r.case(f"query/event/{state}") for state in ("complete", "no_launch", "pending")),
        r.case("layer/query/driver"),
    ],
    "Is a hop between streams cheap only because the driver uses one queue?": lambda r: [
        *map(r.case, ("wait/same_stream", "wait/hop")),
        *(r.case(f"dependency/ping_pong/connections_{n}") for n in (1, 32)),
        *(r.case(f"dependency/crossed/connections_{n}", "hop_ns", "overlap") for n in (1, 32)),
    ],
    "What does CUDA do where its manual is silent about queries and records?": lambda r: r.rules(
        "legacy.query", "event.idle-record", "wait.only-query", "stream.sync-late-work"
    ),
    "Which error or sign does an elapsed time have?": lambda r: r.rules(
        "time.precedence", "time.sign", "err.not-ready-elapsed"
    ),
    "Do streams overlap beside a gate?": overlap_beside_a_gate,
    "How deep is the launch queue, and which calls wait for a busy stream?": lambda r: r.rules(
        "cuda.queue-depth", "cuda.hidden-sync"
    ),
    "Which errors do calls across two devices give?": lambda r: r.rules(
        "xdev.record", "xdev.elapsed", "xdev.launch"
    ),
    "Does graph capture behave as the stand-in models it?": lambda r: r.rules("cap.*"),
    "Do interprocess events behave as documented?": lambda r: r.rules("ipc.*"),
    "Do our C++ types add next to nothing to a raw call?": wrapper_cost,
    "Is every call through our Python module as fast as PyTorch's?": python_cost,
    "Does cuDNN's LSTM match the CPU's, and does the audit judge it correctly?": lambda r: [
        r.part("cudnn"),
        r.part("torch"),
    ],
    "Are duels sound on a GPU?": duels,
}


def heading(run: Result) -> Iterator[str]:
    context = run.context
    yield f"# {context.device_name or 'GPU check'}\n"
    if run is NO_RESULT:
        yield "`scripts/gpu-check` wrote this page. It has no result file.\n"
        return
    date = context.date.date() if context.date else "an unknown date"
    yield (
        f"`scripts/gpu-check` wrote this page on {date}, with driver "
        f"{context.driver_version or 'unknown'} and commit {context.commit[:8] or 'unknown'}. "
        f"A time is the median over {'processes' if run.sample_is_process else 'repetitions'}, "
        "followed by their range.\n"
    )
    statuses = Counter(check.status for check in run.checks)
    failed = sum(bool(case.errors) for case in run.cases.values())
    skipped = sum(bool(case.skip) for case in run.cases.values())
    yield (
        f"Of {count(len(run.cases), 'case')}, {len(summary.times(run))} have a time, {failed} had "
        f"an error and {skipped} were skipped. Rules: "
        + (", ".join(f"{n} {status}" for status, n in statuses.most_common()) or "not run")
        + ".\n"
    )


def page(results: Results) -> Iterator[str]:
    yield from heading(results.run)
    files = ("report.md", Path(results.run.source).name, "layers/report.md", "log.txt")
    yield " · ".join(f"[{f}]({f})" for f in files if (results.folder / f).is_file()) + "\n"
    yield "| Part | Outcome |\n|---|---|"
    yield from (f"| `{part}` | {outcome} |" for part, outcome in results.parts.items())
    for question, gather in QUESTIONS.items():
        evidence = list(gather(results))
        missing = sum(each.missing for each in evidence)
        state = "Open" if missing == len(evidence) else "Partly open" if missing else "Answered"
        yield f"\n## {question}\n\n**{state}.**\n"
        yield from (f"- {each.text}" for each in evidence)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "README.md").write_text("\n".join(page(Results(folder))) + "\n", encoding="utf-8")
