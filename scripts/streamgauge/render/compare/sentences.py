"""Describes the outcome of a comparison, its method and its rows in words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from streamgauge.analysis.compare.comparison import Comparison, Reason, Row
from streamgauge.analysis.compare.conclusion import Conclusion
from streamgauge.analysis.compare.groups import family_geomean
from streamgauge.analysis.counts import having
from streamgauge.render.numbers import count, percent, precise_ratio, upper_bound

_MAX_REASONS = 3
_DOUBTS: dict[Reason | None, str] = {
    None: "too much noise in {}",
    "too few processes": "too few processes for {}",
    "slow tail": "more slow samples in {}",
    "zero or negative": "values of zero or less in {}",
    "removed": "no new result for {}",
    "skipped in new": "no new result for {}",
    "not comparable": "different versions of {}",
}
_DUEL_MODES = {
    "slices": "two running processes take turns on each case",
    "processes": "whole processes alternate",
    "cases": "short processes alternate case by case",
}
_TALLY_WORDS = {
    "slower": "slower",
    "faster": "faster",
    "same": "same",
    "inconclusive": "inconclusive",
    "missing": "not compared",
    "error": "failed",
    "skipped": "skipped",
}


def tally(comparison: Comparison) -> str:
    """For example, "10 cases: 1 slower, 8 same, 1 inconclusive"."""
    counts: Counter[str] = Counter(
        "skipped" if row.reason == "skipped in both" else row.verdict for row in comparison.rows
    )
    parts = [f"{counts[key]:,} {word}" for key, word in _TALLY_WORDS.items() if counts[key]]
    text = f"{count(len(comparison.rows), 'case')}: {', '.join(parts) or 'none compared'}"
    if comparison.counts:
        text = (
            f"{text}; " * bool(comparison.rows)
            + f"{count(len(comparison.counts), 'count')} from traces"
        )
    if worse := sum(row.verdict == "slower" for row in comparison.counters):
        text += f"; {count(worse, 'counter')} worse"
    if failing := sum(rule.new == "fail" for rule in comparison.rules):
        text += f"; {count(failing, 'rule')} newly failing"
    return text


def outcome(comparison: Comparison, concluded: Conclusion) -> str:
    if concluded.outcome == "regression":
        return "Regression."
    if concluded.outcome == "no regression":
        noise = " in the measured ratios" if comparison.mode == "threshold" else ""
        size = f" larger than {upper_bound(concluded.bound)}" if concluded.bound else ""
        return f"No regression{size}{noise}."
    reasons = list(_doubts(comparison))
    listed = "; ".join(reasons[:_MAX_REASONS])
    listed += f"; and {len(reasons) - _MAX_REASONS:,} more" if reasons[_MAX_REASONS:] else ""
    return f"Cannot tell whether there is a regression{listed and f': {listed}'}."


def caveats(comparison: Comparison, concluded: Conclusion) -> Iterator[str]:
    unsure = sum(
        row.verdict == "inconclusive" and not comparison.is_identical(row)
        for row in comparison.counters
    )
    if unsure and concluded.outcome == "no regression":
        yield f"This does not cover {count(unsure, 'inconclusive counter')}."
    if shift := comparison.common_shift:
        cases = "All" if shift.moved == shift.cases else f"{shift.moved:,} of"
        size = percent(shift.ratio - 1, signed=True)
        cause = "" if shift.machine_changed else ", so they may share a cause"
        yield f"{cases} {shift.cases:,} cases moved together, by a median of {size}{cause}." + (
            f" Between the runs, {'; '.join(shift.evidence)}." * bool(shift.evidence)
        )
    if changed := sum(row.reason == "work changed" for row in comparison.rows):
        yield (
            f"The work per iteration changed in {count(changed, 'case')}, "
            "so compare the rates as well as the times."
        )


def method(comparison: Comparison) -> Iterator[str]:
    """States the method, the overall ratio, and how small a slowdown could have been detected."""
    if comparison.rows:
        yield _method(comparison)
    if comparison.metric == "cpu_time":
        yield "The times are CPU times."
    if sum(bool(row.ratio) for row in comparison.rows) > 1:
        plain, by_family = map(precise_ratio, (comparison.geomean, family_geomean(comparison)))
        weighted = f" with each family counted once, {plain} over all cases" * (plain != by_family)
        yield f"Geometric mean of the ratios (new / base): {by_family}{weighted}."
    if comparison.detectable:
        median, noisiest = (
            percent(size) if size < 10 else "over 1,000%" for size in comparison.detectable
        )
        yield f"Smallest detectable slowdown: {median}" + (
            "." if median == noisiest else f" in the median case, {noisiest} in the noisiest."
        )
    unmeasured = sum(row.reason == "too few processes" for row in comparison.rows)
    if unmeasured and comparison.is_duel:
        yield f"The budget gave {count(unmeasured, 'case')} too few pairs for an interval."
    elif unmeasured:
        yield (
            "A verdict needs several processes on each side. "
            "To judge by the ratios alone, use --threshold PCT."
        )


def unlisted_counters(comparison: Comparison, rows: Sequence[Row]) -> str:
    """Accounts for the counters that a table leaves out."""
    kinds = Counter(
        "identical on both sides" if comparison.is_identical(row) else row.verdict for row in rows
    )
    parts = ", ".join(f"{number:,} {kind}" for kind, number in kinds.items())
    return f"Counters that are not listed: {parts}." if rows else ""


def verdict(row: Row) -> str:
    if row.counter and row.verdict in ("slower", "faster"):
        return "worse" if row.verdict == "slower" else "better"
    return row.verdict


def interval(row: Row) -> str:
    return f"{precise_ratio(row.low)} to {precise_ratio(row.high)}"


def note(row: Row) -> str:
    """Explains why a row could not be compared in the usual way, and what would decide it."""
    plain = row.reason in ("zero or negative", "too few processes")
    parts = [row.detail if plain else ": ".join(filter(None, (row.reason, row.detail)))]
    parts += [f"needs --budget {row.budget}{' or more' * (not row.low)}"] if row.budget else []
    return "; ".join(filter(None, parts))


def _doubts(comparison: Comparison) -> Iterator[str]:
    """Gives each reason once, however many rows share it.

    The headline already says if the times are too noisy, or if the machine changed.
    """
    yield from comparison.damage
    noisy = {row.name for row in comparison.rows if _is_noisy(row)}
    alike: dict[str, list[Row]] = {}
    for row in comparison.undecided_rows:
        if not (_is_noisy(row) and row.name in noisy):
            alike.setdefault(_DOUBTS.get(row.reason, "errors in {}"), []).append(row)
    for doubt, rows in alike.items():
        cases = {row.name for row in rows}
        yield doubt.format(count(len(cases), "case") if rows[1:] else rows[0].title)
    yield from having(comparison.counts, "inconclusive")
    yield from comparison.undecided_rules


def _is_noisy(row: Row) -> bool:
    reasons = None, "too few processes", "work changed"
    return row.verdict == "inconclusive" and row.reason in reasons


def _method(comparison: Comparison) -> str:
    margin = f"{100 * comparison.margin:g}%"
    if comparison.mode == "threshold":
        return f"Only the ratio is compared with the {margin} threshold, so a change may be noise."
    if comparison.mode == "stored":
        has_intervals = any(row.low for row in comparison.rows)
        return f"The margin is {margin}." + has_intervals * " Each interval has 99% confidence."
    most = comparison.base.processes
    fewest = min((row.pairs for row in comparison.rows if row.pairs), default=most)
    return (
        f"Measured {f'{fewest:,} to ' * (fewest < most)}{count(most, 'pair')} per case "
        f"in {comparison.seconds:.1f} s "
        f"in mode {comparison.mode} ({_DUEL_MODES[comparison.mode]}). "
        f"The margin is {margin}. The intervals have a joint confidence of 99%."
    )
