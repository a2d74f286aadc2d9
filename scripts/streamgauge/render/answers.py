"""The report's first screen: questions, answered in sentences with the run's own numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from streamgauge.analysis.answers import ERROR_CASES, TOLERANCE, ErrorCurve, extra, tally
from streamgauge.render.numbers import count, duration, percent
from streamgauge.render.subject import Subject
from streamgauge.render.table import Tone
from streamgauge.results.model import Status

WITHIN = f"within {TOLERANCE:.0%}"
METHODS = {
    "gated": "events behind a gate",
    "ungated": "events without a gate",
    "host_clock": "host clock and synchronize",
}
_OUTCOMES: dict[Status, str] = {
    "fail": "failed",
    "pass": "passed",
    "inconclusive": "inconclusive",
    "observed": "only observed",
    "skip": "skipped",
}


@dataclass(frozen=True, slots=True)
class Answer:
    sentence: str
    brief: str  # for a table of many devices
    tone: Tone = ""

    @property
    def is_known(self) -> bool:
        return self.tone != "muted"


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    topic: str  # says what `Answer.brief` is
    answer: Callable[[Subject], Answer]


def rules(subject: Subject) -> Answer:
    counts = tally(subject.result)
    if not counts:
        if subject.fact("checks_error"):
            return Answer("Unknown: the checks could not run.", "unknown", "warn")
        return Answer("Unknown: the checks were not run.", "not checked", "muted")
    breakdown = " ".join(
        f"{kind.capitalize()} rules: "
        + ", ".join(f"{n} {word}" for status, word in _OUTCOMES.items() if (n := of[status]))
        + "."
        for kind, of in counts.items()
    )
    if failed := [check.id for check in subject.result.checks if check.status == "fail"]:
        brief = ", ".join(count(of["fail"], f"{k} rule") for k, of in counts.items() if of["fail"])
        return Answer(f"No: {some(failed)} failed. {breakdown}", f"{brief} failed", "bad")
    if not any(of["pass"] for of in counts.values()):
        return Answer(f"Unknown: no rule could be decided. {breakdown}", "undecided", "warn")
    if any(of["inconclusive"] for of in counts.values()):
        return Answer(f"None failed, but not all were decided. {breakdown}", "none failed", "warn")
    return Answer(f"Yes. {breakdown}", "hold", "good")


def costs(phrases: dict[str, str], subject: Subject) -> Answer:
    """The median of each case in its phrase; the first case is the brief answer."""
    found = [
        phrase.format(duration(subject.times[name].median))
        for name, phrase in phrases.items()
        if name in subject.times
    ]
    if not found:
        return _unknown(subject, list(phrases))
    first = next(iter(phrases))
    time = subject.times.get(first)
    brief = duration(time.median) if time else subject.why_no_time(first)
    return Answer(f"{', '.join(found)}.", brief)


def timing_flag(subject: Subject) -> Answer:
    cases = ("timing/record/untimed", "timing/record/timed")
    if not (flag := extra(subject.times, *cases)):
        return _unknown(subject, cases)
    pair = f"{duration(flag.other.median)} timed against {duration(flag.base.median)} untimed"
    if not flag.is_clear:
        return Answer(f"Not clear, because the ranges overlap: {pair}.", "not clear")
    return Answer(f"{_more(flag.ns)} for each record: {pair}.", duration(flag.ns, signed=True))


def hop(subject: Subject) -> Answer:
    cases = ("wait/same_stream", "wait/hop")
    if not (cost := extra(subject.times, *cases)):
        return _unknown(subject, cases)
    chain = f"a launch takes {duration(cost.other.median)} in a chain across two streams"
    chain += f", {duration(cost.base.median)} on one"
    if through_host := subject.times.get("wait/through_host"):
        chain += f", {duration(through_host.median)} through the host"
    if not cost.is_clear:
        return Answer(f"Not clear, because the ranges overlap: {chain}.", "not clear")
    return Answer(f"{_more(cost.ns)} than stream order: {chain}.", duration(cost.ns, signed=True))


def shortest_interval(subject: Subject) -> Answer:
    if not subject.curves:
        return _unknown(subject, [f"{ERROR_CASES}*"])
    parts = [f"{shortest(c)} by {METHODS.get(m, m)}" for m, c in subject.curves.items()]
    good = [curve.shortest.work_ns for curve in subject.curves.values() if curve.shortest]
    sentence = "; ".join(parts)
    return Answer(f"{sentence[0].upper()}{sentence[1:]}.", duration(min(good)) if good else "none")


def shortest(curve: ErrorCurve) -> str:
    if not curve.shortest:
        last = curve.readings[-1]
        return f"none ({duration(last.work_ns)} is off by {percent(last.error.median)})"
    length = duration(curve.shortest.work_ns)
    return f"{length} (the shortest tried)" if curve.shortest is curve.readings[0] else length


def some(names: Sequence[str]) -> str:
    """A list that stays short."""
    return (
        ", ".join(names) if len(names) <= 4 else f"{', '.join(names[:3])} and {len(names) - 3} more"
    )


def _more(ns: float) -> str:
    return f"{duration(abs(ns))} {'more' if ns > 0 else 'less'}"


def _unknown(subject: Subject, needed: Sequence[str]) -> Answer:
    name = next(name for name in needed if name not in subject.times)
    case = subject.result.cases.get(name)
    fate = "was not measured"
    if case:
        fate = "failed" if case.errors else f"was skipped ({case.skip})"
    return Answer(f"Unknown: {name} {fate}.", subject.why_no_time(name), "muted")


_QUERY = {
    "query/stream/idle": "{} on an idle stream",
    "query/stream/busy": "{} on a busy stream",
    "query/event/complete": "{} on a complete event",
    "query/event/pending": "{} on a pending event",
}
_RECORD = {
    "timing/record/untimed": "{} for an untimed event",
    "timing/record/timed": "{} for a timed event",
}
_WAIT = {
    "wait/enqueue/pending": "{} to enqueue on a pending event",
    "wait/enqueue/complete": "{} to enqueue on a complete event",
}
_SYNCHRONIZE = {
    "sync/round_trip": "{} for an empty launch and a stream synchronize",
    "launch/throughput": "{} for each launch in a burst",
}
QUESTIONS = (
    Question("Do the rules hold?", "Rules", rules),
    Question("What does a query cost?", "Query of an idle stream", partial(costs, _QUERY)),
    Question("What does a record cost?", "Untimed record", partial(costs, _RECORD)),
    Question("What does a wait cost?", "Wait on a pending event", partial(costs, _WAIT)),
    Question("What does synchronize cost?", "Launch and synchronize", partial(costs, _SYNCHRONIZE)),
    Question("What does the timing flag cost?", "Timing flag, per record", timing_flag),
    Question(
        f"What is the shortest interval that can be timed {WITHIN}?",
        f"Shortest interval timed {WITHIN}, by any method",
        shortest_interval,
    ),
    Question("What does a cross-stream hop cost?", "Hop, beyond stream order", hop),
)
