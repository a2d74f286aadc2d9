"""A comparison in sentences."""

from collections import Counter

from streamgauge.analysis.compare.comparison import Comparison, Row, Side
from streamgauge.render import numbers
from streamgauge.render.report.subject import CPU_NOTE

_MODES = {
    "slices": "live processes trade short slices of each case",
    "processes": "whole processes alternate",
    "cases": "short processes alternate case by case",
}
_NOUNS = {"missing": "not compared", "error": "failed"}
_ORDER = ("slower", "faster", "same", "inconclusive", "missing", "error", "skipped")


def headline(comparison: Comparison) -> str:
    """1 slower, 8 same, 1 inconclusive."""
    counts: Counter[str] = Counter(
        "skipped" if row.reason == "skipped in both" else row.verdict for row in comparison.rows
    )
    parts = [f"{counts[v]:,} {_NOUNS.get(v, v)}" for v in _ORDER if counts[v]]
    tally = f"{numbers.count(len(comparison.rows), 'case')}: {', '.join(parts) or 'none compared'}"
    if worse := sum(row.verdict == "slower" for row in comparison.counters):
        tally += f"; {numbers.count(worse, 'counter')} worse"
    if broken := sum(rule.new == "fail" for rule in comparison.rules):
        tally += f"; {numbers.count(broken, 'rule')} newly failing"
    return tally


def side(comparison: Comparison, which: Side) -> str:
    facts = [] if comparison.mode in _MODES else [numbers.count(which.runs, "run")]
    facts.append(numbers.count(which.processes, "process"))
    return f"{which.label} ({', '.join(facts)}{'; ' + CPU_NOTE if which.on_cpu else ''})"


def summary(comparison: Comparison) -> list[str]:
    """The overall ratio, how it was judged, and how far the verdicts can be trusted."""
    margin = f"{100 * comparison.margin:g}%"
    if not any(row.compared for row in comparison.rows):
        lines = ["The two sides have no measured case in common."]
    else:
        lines = [f"Geometric mean of new over base: {ratio(comparison.geomean)}."]
    if comparison.mode == "threshold":
        lines.append(f"Judged by the ratio alone at {margin}, so noise can pass for a change.")
    elif comparison.mode == "stored":
        bounded = any(row.low for row in comparison.rows)
        lines.append(f"Margin {margin}." + bounded * " Each interval has 99% confidence.")
    else:
        lines.append(
            f"Mode {comparison.mode} ({_MODES[comparison.mode]}): "
            f"{numbers.count(comparison.base.processes, 'pair')} in {comparison.seconds:.1f} s. "
            f"Margin {margin}. All intervals hold together with 99% confidence."
        )
    if comparison.detectable:
        median, noisiest = (
            numbers.percent(size) if size < 10 else "over 1,000%" for size in comparison.detectable
        )
        lines.append(
            f"Smallest detectable slowdown: {median}"
            + ("." if median == noisiest else f" in the median case, {noisiest} in the noisiest.")
        )
    if any(row.reason == "too few processes" for row in comparison.rows):
        lines.append(
            "For a verdict, give each side several processes (a file from `streamgauge run`, or a "
            "folder of files), use `streamgauge duel`, or judge by ratio with --threshold PCT."
        )
    return lines


def verdict(row: Row) -> str:
    if row.counter and row.verdict in ("slower", "faster"):
        return "worse" if row.verdict == "slower" else "better"
    return row.verdict


def remark(row: Row) -> str:
    """Why a row has no ordinary verdict."""
    if row.reason in ("zero or negative", "too few processes"):
        return row.detail
    return ": ".join(filter(None, (row.reason, row.detail)))


def ratio(value: float | None) -> str:
    """Near 1 a third decimal shows on which side of the margin a bound lies."""
    if value is not None and 0.1 <= value < 10:
        return f"{value:.3f}"
    return numbers.number(value)
