"""The questions at the top of a report, and their answers for one device."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace

from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.phrases import Pair, listing
from streamgauge.render.table import Tone


@dataclass(frozen=True, slots=True)
class Answer:
    text: str  # Empty if the question is left out for this device.
    brief: str  # The answer as one cell of the table that compares several devices.
    tone: Tone = ""
    advice: str = ""  # Which CUDA options to use.

    @property
    def is_known(self) -> bool:
        return self.tone != "muted"


def answer(*sentences: str | None, brief: str | None) -> Answer:
    """Joins the sentences, and leaves out the empty ones, whose cases were not measured."""
    text = " ".join(filter(None, sentences))
    return Answer(text, brief or "n/a", "" if text else "muted")


@dataclass(frozen=True, slots=True)
class Option:
    """A CUDA flag or function. It is recommended only if `evidence` shows a clear gain."""

    name: str
    evidence: Callable[
        [MeasuredDevice], Pair | None
    ]  # A gain means that the pair's first value is lower.
    purpose: str = ""  # Continues the sentence "Use NAME".


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    topic: str  # Labels the brief answers in the table that compares several devices.
    function: Callable[[MeasuredDevice], Answer]
    options: Sequence[Option] = ()
    _: KW_ONLY
    needs: Sequence[str] = ()  # Templates. Without an answer, the report says which is missing.
    is_about_cost: bool = True

    def answer(self, device: MeasuredDevice) -> Answer:
        found = self.function(device)
        if found.text:
            return replace(found, advice=self._advice(device)) if self.is_about_cost else found
        for template in self.needs:
            if not (cases := device.select(template)):
                return Answer(f"Unknown: {template} was not measured.", "absent", "muted")
            if not any(case.name in device.times for case in cases):
                name, skip = cases[0].name, cases[0].skip
                reason = "failed" if cases[0].errors else f"was skipped ({skip})"
                return Answer(f"Unknown: {name} {reason}.", device.why_no_time(name), "muted")
        return found

    def _advice(self, device: MeasuredDevice) -> str:
        """Only measurements on CUDA show what an option does. Other devices just name it."""
        related = listing("On CUDA, see", *(option.name for option in self.options))
        if device.result.on_cpu:
            return f"Not a GPU. {related}".rstrip()
        if device.result.context.backend != "cuda":
            return related
        useful, useless, untested = [], [], []
        for option in self.options:
            if not (pair := option.evidence(device)):
                untested.append(option.name)
            elif pair.direction == "less":
                useful.append(f"{option.name} {option.purpose}".rstrip())
            else:
                useless.append(option.name)
        groups = {"Use": useful, "There is no clear gain from": useless, "Not measured:": untested}
        return " ".join(f"{words} {' and '.join(of)}." for words, of in groups.items() if of)
