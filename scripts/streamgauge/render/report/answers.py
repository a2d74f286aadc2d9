"""The report's first screen: questions, answered in sentences with the run's own numbers."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from streamgauge.analysis.report.answers import tally
from streamgauge.render.numbers import count, short_list
from streamgauge.render.report.clauses import Clause, capitalized
from streamgauge.render.report.subject import Subject, backend
from streamgauge.render.table import Tone
from streamgauge.results.model import Status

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
    advice: str = ""  # what to do about it on CUDA

    @property
    def is_known(self) -> bool:
        return self.tone != "muted"


@dataclass(frozen=True, slots=True)
class Flag:
    """What CUDA offers. It is advised only where `evidence` finds its first case the lesser."""

    name: str
    evidence: Clause
    purpose: str = ""


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    topic: str  # says what the first clause's brief is
    clauses: Sequence[Clause]
    flags: Sequence[Flag] = ()
    _: KW_ONLY
    needs: Sequence[str] = ()  # with these, a missing answer is not left out but explained

    def answer(self, subject: Subject) -> Answer:
        said = [clause(subject) for clause in self.clauses]
        brief = (said[0] and said[0].brief) or "n/a"
        if sentence := " ".join(f"{capitalized(each.text)}." for each in said if each):
            return Answer(sentence, brief, advice=self._advice(subject))
        name = next((name for name in self.needs if name not in subject.times), None)
        if not name:
            return Answer("", brief, "muted")
        case = subject.result.cases.get(name)
        fate = "was not measured"
        if case:
            fate = "failed" if case.errors else f"was skipped ({case.skip})"
        return Answer(f"Unknown: {name} {fate}.", subject.why_no_time(name), "muted")

    def _advice(self, subject: Subject) -> str:
        """Another device's numbers say nothing about what a flag does on CUDA."""
        names = " and ".join(flag.name for flag in self.flags)
        if subject.result.on_cpu:
            return f"Not a GPU; CUDA has {names}." if names else "Not a GPU."
        if backend(subject.result) != "cuda":
            return names and f"CUDA has {names}."
        ways = [(flag, (said := flag.evidence(subject)) and said.way) for flag in self.flags]
        useful = [f"{flag.name} {flag.purpose}".rstrip() for flag, way in ways if way == "less"]
        idle = [flag.name for flag, way in ways if way in ("more", "unclear")]
        untried = [flag.name for flag, way in ways if not way]
        forms = {"Use {}.": useful, "No clear gain from {}.": idle, "Not tried: {}.": untried}
        return " ".join(form.format(" and ".join(of)) for form, of in forms.items() if of)


class Rules(Question):
    """Answered from the checks."""

    def answer(self, subject: Subject) -> Answer:
        return rules(subject)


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
        return Answer(f"No: {short_list(failed)} failed. {breakdown}", f"{brief} failed", "bad")
    if not any(of["pass"] for of in counts.values()):
        return Answer(f"Unknown: no rule could be decided. {breakdown}", "undecided", "warn")
    if any(of["inconclusive"] for of in counts.values()):
        return Answer(f"None failed, but not all were decided. {breakdown}", "none failed", "warn")
    return Answer(f"Yes. {breakdown}", "hold", "good")
