"""States the verdict on the newest commit, and what would settle it if there is none."""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from streamgauge.analysis.compare.conclusion import repeat
from streamgauge.analysis.statistics.slow_samples import SLOW
from streamgauge.analysis.statistics.steps import MIN_LEVEL_POINTS
from streamgauge.analysis.track.gate import Verdict
from streamgauge.analysis.track.tracking import Change, Outcome, Timeline, Tracking
from streamgauge.render.document import Block, Notices, Paragraph, Preformatted
from streamgauge.render.numbers import count, percent, short_list, upper_bound
from streamgauge.render.table import Tone
from streamgauge.render.track.sentences import UNCONFIRMED, label, newest_size, relative

# The sentence for each outcome that leaves the newest commit undecided. {} is a list of cases.
CAVEATS: dict[Outcome, str] = {
    "too noisy": "These cases are too noisy to judge: {}.",
    "like earlier spikes": "These cases are worse, but no more than in earlier spikes: {}.",
    "improvement undone": "These cases lost an improvement that was too recent to confirm: {}.",
    "slow tail": "These cases have more samples than before that take over "
    f"{SLOW} times the typical time: {{}}.",
    "machine changed": "These cases changed together with the machine, so they have no verdict: "
    "{}.",
    "too little history": "Too little history to judge {}: "
    f"it takes {MIN_LEVEL_POINTS} earlier commits in the same series.",
    "not comparable": "These cases are not comparable with the previous commit, because their "
    "revision changed or Google Benchmark 1.9.0 changed the time of threaded cases: {}.",
    "missing": "These cases were measured at the previous commit but not at this one: {}. "
    "Check that they were removed on purpose.",
}


@dataclass(frozen=True, slots=True)
class Invocation:
    """The parts of the command line that the suggested commands repeat."""

    folder: str
    repo_flags: Sequence[str] = ()
    metric_flags: Sequence[str] = ()


def headline(tracking: Tracking, verdict: Verdict) -> tuple[str, Tone]:
    """States the verdict, together with any measurement that would seem to contradict it."""
    newest = f"The newest commit, {label(tracking.newest)},"
    if verdict.regressions:
        return f"{newest} regresses: {_regressions(tracking, verdict)[0]}", "bad"
    if verdict.outcome == "cannot tell":
        return f"There is no verdict on the newest commit{_unconfirmed(tracking, verdict)}", "warn"
    if not verdict.cleared and _has_counts(tracking):
        return f"{newest} shows no regression, because no count rose", "good"
    if not verdict.cleared:
        return f"{newest} has no times to judge, and no rule newly fails", "muted"
    text = f"{newest} shows {_bound(verdict)}"
    if verdict.drifts:
        return f"{text}, but {_drift(*verdict.drifts[0])}", "warn"
    if losses := sum(t.key.is_worse(c.ratio) for t in tracking.timelines for c in t.changes):
        return f"{text}, but the history has {count(losses, 'earlier slowdown')}", "muted"
    return text, "good"


def notes(tracking: Tracking, verdict: Verdict, invocation: Invocation) -> list[Block]:
    """Returns what `lines` says and the headline does not."""
    found = []
    if others := _regressions(tracking, verdict)[1:]:
        found.append(f"Other regressions: {short_list(others)}.")
    if verdict.gaps:
        found.append(f"Data is missing: {short_list(verdict.gaps)}.")
    elif verdict.cleared and verdict.outcome == "no regression":
        found.append(f"The verdict covers {_cleared(verdict)}. {_detectable(verdict.cleared)}")
    elif verdict.cleared and verdict.outcome == "cannot tell":
        found.append(f"Apart from those below, there is {_bound(verdict)} in {_cleared(verdict)}.")
    if len(verdict.drifts) == 1 and _drift(*verdict.drifts[0]) in headline(tracking, verdict)[0]:
        verdict = replace(verdict, drifts=())
    blocks: list[Block] = [Notices([*found, *_details(tracking, verdict, CAVEATS)], "")]
    for sentence, command in _advice(tracking, verdict, invocation):
        blocks += [Paragraph.of(sentence), *([Preformatted(command)] if command else [])]
    return blocks


def lines(
    tracking: Tracking,
    verdict: Verdict,
    invocation: Invocation,
    caveats: Mapping[Outcome, str] = CAVEATS,
) -> list[str]:
    """Returns the whole verdict as plain sentences, for JSON and for the log of a CI job."""
    found = [_summary(tracking, verdict)]
    if verdict.gaps and verdict.regressions:
        found.append(f"Data is missing: {short_list(verdict.gaps)}.")
    advice = (" ".join(filter(None, each)) for each in _advice(tracking, verdict, invocation))
    return [*found, *_details(tracking, verdict, caveats), *advice]


def _regressions(tracking: Tracking, verdict: Verdict) -> Sequence[str]:
    """Puts the largest regression first, and gives its size."""
    for timeline, change in tracking.changes("provisional"):
        text = f"{timeline.key.title} is {timeline.key.verdict(change.ratio)}"
        if text in verdict.regressions and change is timeline.changes[-1]:
            since = "" if change.point is timeline.points[-1] else f" since {label(change.point)}"
            others = (each for each in verdict.regressions if each != text)
            return [f"{text} ({relative(change.ratio)}{since})", *others]
    return verdict.regressions


def _unconfirmed(tracking: Tracking, verdict: Verdict) -> str:
    """Names the largest loss that was measured but could not be attributed to the commit."""
    losses = {
        each: each.judgement.shift
        for each in verdict.undecided
        if each.newest in UNCONFIRMED and each.judgement
    }
    if max(losses.values(), default=0) <= math.log1p(tracking.margin):
        return ""
    worst = max(losses, key=losses.__getitem__)
    if drift := dict(verdict.drifts).get(worst):  # The drift is what makes this case look noisy.
        return f": {_drift(worst, drift)}, which could hide a regression"
    return f": {worst.key.title} measures {newest_size(worst)}, but {UNCONFIRMED[worst.newest]}"


def _drift(timeline: Timeline, drift: Change) -> str:
    return f"{timeline.key.title} has drifted by {relative(drift.ratio)}"


def _details(tracking: Tracking, verdict: Verdict, caveats: Mapping[Outcome, str]) -> list[str]:
    found = []
    if not tracking.unmeasured_tip:
        for series, shift in tracking.common_shifts.items():
            where = f"In {series.name}" if len(tracking.current) > 1 else "At this commit"
            found.append(f"{where}, {shift}.")
    for outcome, sentence in caveats.items():
        if undecided := [each for each in verdict.undecided if each.newest == outcome]:
            found.append(sentence.format(_titles(undecided)))
            if outcome in ("too noisy", "like earlier spikes"):
                found[-1] += f" {_detectable(undecided)}"
    if verdict.doubts:
        found.append(f"No verdict, because {short_list(verdict.doubts)}.")
    if verdict.drifts:
        drifts = [f"{t.key.title} ({percent(c.ratio - 1, signed=True)})" for t, c in verdict.drifts]
        found.append(f"These cases became worse gradually: {short_list(drifts)}.")
    if dirty := sum(point.dirty for each in tracking.series for point in each.points):
        found.append(f"Measured in a dirty tree, and marked +dirty: {count(dirty, 'commit')}.")
    return found


def _summary(tracking: Tracking, verdict: Verdict) -> str:
    newest = f"newest commit, {label(tracking.newest)},"
    if verdict.regressions:
        return f"The {newest} regresses: {short_list(verdict.regressions)}."
    if verdict.gaps:
        return f"Cannot tell whether the newest commit regresses: {short_list(verdict.gaps)}."
    bound, cleared = _bound(verdict), _cleared(verdict)
    if verdict.outcome == "cannot tell":
        rest = f" Apart from those below, there is {bound} in {cleared}." if verdict.cleared else ""
        return f"Cannot tell whether the {newest} regresses.{rest}"
    if not verdict.cleared and _has_counts(tracking):
        return f"The {newest} shows no regression, because no count rose."
    if not verdict.cleared:
        return f"The {newest} has no times to judge, and no rule newly fails."
    return f"The {newest} shows {bound} in {cleared}. {_detectable(verdict.cleared)}"


def _has_counts(tracking: Tracking) -> bool:
    return any(run.counts for series in tracking.current for run in series.points[-1].runs)


def _bound(verdict: Verdict) -> str:
    return f"no regression larger than {upper_bound(verdict.upper_bound or 0)}"


def _cleared(verdict: Verdict) -> str:
    return count(len({(each.series, each.key.name) for each in verdict.cleared}), "case")


def _titles(timelines: Sequence[Timeline]) -> str:
    return short_list(list(dict.fromkeys(each.key.title for each in timelines)))


def _detectable(timelines: Sequence[Timeline]) -> str:
    sizes = sorted(each.detectable or 0 for each in timelines)
    low, high = percent(sizes[0]), percent(sizes[-1])
    size = low if low == high else f"{low} to {high}, depending on the case"
    return f"The smallest slowdown that is caught nine times in ten is {size}."


def _advice(
    tracking: Tracking, verdict: Verdict, invocation: Invocation
) -> Iterator[tuple[str, str]]:
    """Yields each suggestion with its command, which may be empty."""
    newest = tracking.newest
    if tool := newest.runs[0].context.measured_with:  # The commands below cannot run such a tool.
        if verdict.gaps or verdict.open or verdict.undecided:
            yield f"To settle it, add more results from {tool} to {invocation.folder}", ""
        return
    store = "--output", invocation.folder
    if tip := tracking.unmeasured_tip:
        backfill = _command("backfill", f"{tip}^..{tip}", *store, *invocation.repo_flags)
        yield "To measure it, run:", backfill
    elif verdict.gaps:
        yield "Delete what cannot be used, and measure the commit again:", _command("run", *store)
    if base := verdict.duel_base:
        names = [each.key.name for each in verdict.open]
        sides = ["OLD_PROGRAM", "NEW_PROGRAM"]
        if base.commit and newest.commit and not (base.dirty or newest.dirty):
            sides = ["--commits", label(base), label(newest), *invocation.repo_flags]
        duel = repeat(["streamgauge", "duel", *sides, *invocation.metric_flags], names)
        yield "To settle it, measure both versions side by side:", duel
    elif any(each.newest in ("too little history", "not comparable") for each in verdict.undecided):
        yield "To extend the history, measure the next commits:", _command("run", *store)


def _command(*words: str) -> str:
    return shlex.join(["streamgauge", *words])
