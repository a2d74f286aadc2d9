"""Describes a comparison in words."""

from collections import Counter

from streamgauge.analysis.compare.comparison import Comparison, Row, Side
from streamgauge.analysis.compare.conclusion import Conclusion
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.numbers import count, percent, precise_ratio, upper_bound

_MAX_REASONS = 3
_DUEL_MODES = {
    "slices": "two running processes take turns on each case",
    "processes": "whole processes alternate",
    "cases": "short processes alternate case by case",
}
_HEADLINE_WORDS = {
    "slower": "slower",
    "faster": "faster",
    "same": "same",
    "inconclusive": "inconclusive",
    "missing": "not compared",
    "error": "failed",
    "skipped": "skipped",
}


def headline(comparison: Comparison) -> str:
    """For example, "10 cases: 1 slower, 8 same, 1 inconclusive"."""
    counts: Counter[str] = Counter(
        "skipped" if row.reason == "skipped in both" else row.verdict for row in comparison.rows
    )
    parts = [f"{counts[key]:,} {word}" for key, word in _HEADLINE_WORDS.items() if counts[key]]
    text = f"{count(len(comparison.rows), 'case')}: {', '.join(parts) or 'none compared'}"
    if worse := sum(row.verdict == "slower" for row in comparison.counters):
        text += f"; {count(worse, 'counter')} worse"
    if failing := sum(rule.new == "fail" for rule in comparison.rules):
        text += f"; {count(failing, 'rule')} newly failing"
    return text


def conclusion(comparison: Comparison, concluded: Conclusion) -> list[str]:
    """States the outcome in the first line. The other lines qualify it."""
    reasons = concluded.reasons
    listed = "; ".join(reasons[:_MAX_REASONS])
    listed += f"; and {len(reasons) - _MAX_REASONS:,} more" if reasons[_MAX_REASONS:] else ""
    if concluded.outcome == "regression":
        lines = [f"Regression: {listed}."]
    elif concluded.outcome == "cannot tell":
        lines = [f"Cannot tell whether there is a regression: {listed}."]
    else:
        noise = " in the measured ratios" if comparison.mode == "threshold" else ""
        size = f" larger than {upper_bound(concluded.bound)}" if concluded.bound else ""
        lines = [f"No regression{size}{noise}."]
        if unsure := sum(row.verdict == "inconclusive" for row in comparison.counters):
            lines.append(f"This does not cover {count(unsure, 'inconclusive counter')}.")
    if (
        comparison.common_shift
        and (shift := str(comparison.common_shift)) not in reasons[:_MAX_REASONS]
    ):
        lines.append(f"{shift[0].upper()}{shift[1:]}.")
    if changed := sum(row.reason == "work changed" for row in comparison.rows):
        lines.append(
            f"The work per iteration changed in {count(changed, 'case')}, "
            "so compare the rates as well as the times."
        )
    return lines


def side(comparison: Comparison, which: Side) -> str:
    sizes = [] if comparison.mode in _DUEL_MODES else [count(which.runs, "run")]
    sizes.append(count(which.processes, "process"))
    return f"{which.label} ({', '.join(sizes)}{'; ' + CPU_NOTE if which.on_cpu else ''})"


def summary(comparison: Comparison) -> list[str]:
    """States the overall ratio, the method, and how small a slowdown could have been detected."""
    if any(row.compared for row in comparison.rows):
        lines = [f"Geometric mean of the ratios (new / base): {precise_ratio(comparison.geomean)}."]
    else:
        lines = ["The two sides have no measured case in common."]
    lines.append(_method(comparison))
    if comparison.metric == "cpu_time":
        lines.append("The times are CPU times.")
    if comparison.detectable:
        median, noisiest = (
            percent(size) if size < 10 else "over 1,000%" for size in comparison.detectable
        )
        lines.append(
            f"Smallest detectable slowdown: {median}"
            + ("." if median == noisiest else f" in the median case, {noisiest} in the noisiest.")
        )
    unmeasured = sum(row.reason == "too few processes" for row in comparison.rows)
    if unmeasured and comparison.is_duel:
        lines.append(f"The budget gave {count(unmeasured, 'case')} too few pairs for an interval.")
    elif unmeasured:
        lines.append(
            "A verdict needs several processes on each side. Pass files from `streamgauge run` or "
            "folders of files, use `streamgauge duel`, or compare only the ratios with "
            "--threshold PCT."
        )
    return lines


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
