"""Statements about one device, which make up the report's answers and its figures' titles.

A clause's own words only state values, so they hold for any data. What the values mean (a clear
difference, none, or one in the unusual direction) is decided in analysis/ and added here. A clause
whose cases are missing says nothing.

A case's name may end in `/*`, for the largest variant that was measured; `{at}` is its number.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass

from streamgauge.analysis.report.sweeps import Point, sweep
from streamgauge.analysis.statistics.summary import Summary, Way
from streamgauge.render.numbers import count, duration, quantity, ratio
from streamgauge.render.report.subject import Subject

P50, P99, MAX = "p50_ns", "p99_ns", "max_ns"

_CLOCK_ERROR = (
    "clock_error_ns"  # of a time that starts on the device's clock and ends on the host's
)
_VERDICTS: dict[Way, str] = {"less": "yes", "more": "no", "unclear": "not clear"}


@dataclass(frozen=True, slots=True)
class Said:
    text: str  # without a capital or a full stop
    brief: str = ""  # for a table of many devices
    way: Way | None = None  # of a comparison's first case against its second


Clause = Callable[[Subject], Said | None]


@dataclass(frozen=True, slots=True)
class Cost:
    """`text` has `{}` for the value."""

    text: str
    case: str
    counter: str = ""

    def __call__(self, subject: Subject) -> Said | None:
        if not (found := _resolve(subject.values(self.counter), [self.case])):
            return None
        (case,), at = found
        brief = amount(subject.values(self.counter)[case]) + f" at {at}" * bool(at)
        return Said(self.text.format(_with_tail(subject, case, self.counter), at=at), brief)


@dataclass(frozen=True, slots=True)
class Costs:
    """Whichever of these times were measured. The first is the brief answer."""

    opening: str
    phrases: Mapping[str, str]  # by case, each with `{}` for the time

    def __call__(self, subject: Subject) -> Said | None:
        times = {
            case: amount(subject.times[case]) for case in self.phrases if case in subject.times
        }
        if not times:
            return None
        listed = ", ".join(self.phrases[case].format(time) for case, time in times.items())
        first = next(iter(self.phrases))
        return Said(f"{self.opening} {listed}".lstrip(), times.get(first, ""))


@dataclass(frozen=True, slots=True)
class Versus:
    """`text` has `{a}` and `{b}` for the two values. The brief answer is `b` over `a`."""

    text: str
    a: str
    b: str
    _: KW_ONLY
    counter: str = ""
    usual: Way | None = "less"  # None where either is no surprise
    decides: bool = False  # whether `a` being less answers the question with a yes
    prefer: str = ""  # the variant that `*` stands for where it was measured

    def __call__(self, subject: Subject) -> Said | None:
        values = subject.values(self.counter)
        found = _resolve(values, [self.a, self.b], self.prefer)
        if not found or len(set(found[0])) == 1:
            return None
        (a, b), at = found
        errors = subject.values(_CLOCK_ERROR) if self.counter == P50 else {}
        way = values[a].widened(errors.get(a)).against(values[b].widened(errors.get(b)))
        first, second = (_with_tail(subject, case, self.counter) for case in (a, b))
        text = self.text.format(a=first, b=second, at=at)
        if self.decides:
            text = f"{_VERDICTS[way]}: {text}"
        elif way == "unclear":
            text += ": no clear difference" + " in p50" * ("p99" in first + second)
        brief = ratio(values[b].over(values[a]))
        return _judged(Said(text, brief, way), self.usual, values[a], values[b])


@dataclass(frozen=True, slots=True)
class Extra:
    """What the case `b` costs beyond `a`. `text` has `{by}` for "2 µs more", `{a}` and `{b}`."""

    text: str
    a: str
    b: str

    def __call__(self, subject: Subject) -> Said | None:
        if not ((a := subject.times.get(self.a)) and (b := subject.times.get(self.b))):
            return None
        way, ns = a.against(b), b.median - a.median
        by = "not clearly more" if way == "unclear" else f"{duration(abs(ns))} {b.against(a)}"
        text = self.text.format(by=by, a=amount(a), b=amount(b))
        return _judged(Said(text, duration(ns, signed=True), way), "less", a, b)


def first_of(*clauses: Clause) -> Clause:
    """The first that has something to say."""
    return lambda subject: next(filter(None, (clause(subject) for clause in clauses)), None)


def amount(value: Summary) -> str:
    """Only a time brings its unit: a clause has its own noun for anything else."""
    return quantity(value.median, "ns" if value.unit == "ns" else "")


def parameter(point: Point) -> str:
    """20 µs, 1,024, or with the name's own noun, 1 thread."""
    noun = point.variant.lstrip("0123456789").removesuffix("s")
    return (
        count(point.at, noun)
        if noun and not point.unit
        else quantity(point.at, point.unit, trim=True)
    )


def if_once(*values: Summary) -> str:
    return " (one sample)" * any(value.count == 1 for value in values)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def _judged(said: Said, usual: Way | None, a: Summary, b: Summary) -> Said:
    """With what a reader must know about a comparison."""
    if said.way == "unclear":
        return Said(said.text, "not clear", said.way)
    reverse = ", the reverse of the usual" * (usual not in (None, said.way))
    once = if_once(a, b)
    return Said(said.text + reverse + once, said.brief + once, said.way)


def _with_tail(subject: Subject, case: str, counter: str) -> str:
    tail = subject.values(P99).get(case) if counter == P50 else None
    return amount(subject.values(counter)[case]) + (f" (p99 {amount(tail)})" if tail else "")


def _resolve(
    values: Mapping[str, Summary], cases: Sequence[str], prefer: str = ""
) -> tuple[list[str], str] | None:
    """The cases with one variant for each `*`, and its number in words."""
    stem = next((case.removesuffix("/*") for case in cases if case.endswith("/*")), None)
    options = [("", "")]
    if stem:
        points = sorted(sweep(values, stem), key=lambda p: (p.variant != prefer, -p.at))
        options = [(point.variant, parameter(point)) for point in points]
    for variant, at in options:
        names = [case.replace("*", variant) for case in cases]
        if all(name in values for name in names):
            return names, at
    return None
