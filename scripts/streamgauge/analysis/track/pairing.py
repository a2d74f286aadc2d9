"""Removes machine conditions from the results that were measured in shared rounds.

All values are logarithms. A sample is modelled as the sum of its commit's level and the state of
the machine in its round. Within a window, the differences between samples of one round cancel that
state. Between windows, the commits that they have in common show how the machine differed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

from streamgauge.analysis.statistics.intervals import Values
from streamgauge.analysis.statistics.reduced import MetricKey, ReducedResult

_Indexes = NDArray[np.intp]

# Code that has changed a lot may respond differently to a slower machine. A reference therefore has
# half the weight if its level is this far from that of the new commits.
_HALF_WEIGHT_DISTANCE = 0.1
_NEAREST_UNPAIRED = 5  # The number of unpaired results from which a group takes its level.


@dataclass(frozen=True, slots=True)
class Corrected:
    position: int
    run: ReducedResult
    # Two runs with the same number for a metric are connected by a chain of shared rounds.
    groups: Mapping[MetricKey, int]


@dataclass(frozen=True, slots=True)
class _Runs:
    """Each array has one entry per run."""

    commits: _Indexes  # The position in the history.
    windows: _Indexes  # -1 for a run that was not paired.
    is_reference: NDArray[np.bool_]
    rounds: Values


def correct(placed: Sequence[tuple[int, ReducedResult]]) -> list[Corrected]:
    """Takes the runs of one series, each with the position of its commit.

    Returns them without the references. Unpaired values stay as they are, unless their commit also
    has a paired value. That one replaces them.
    """
    runs = [run for _, run in placed]
    members: dict[str, list[int]] = {}
    for index, run in enumerate(runs):
        if run.rounds.size:
            members.setdefault(run.context.window, []).append(index)
    if not members:
        return [Corrected(at, run, {}) for at, run in placed if not run.context.is_reference]

    column = {key: i for i, key in enumerate(dict.fromkeys(k for run in runs for k in run.times))}
    columns = [np.array([column[key] for key in run.times], np.intp) for run in runs]
    raw = np.full((len(runs), len(column)), np.nan)
    for index, run in enumerate(runs):
        raw[index, columns[index]] = _log(np.array([*run.times.values()]))
    paired, windows = np.full_like(raw, np.nan), np.full(len(runs), -1)
    for number, indexes in enumerate(members.values()):
        windows[indexes] = number
        samples = [(columns[i], runs[i].rounds) for i in indexes]
        paired[indexes] = _within_window(raw[indexes], samples)

    table = _Runs(
        # A run with uncommitted changes is not a run of its commit, so it gets the next number.
        np.array([2 * at + run.context.dirty for at, run in placed]),
        windows,
        np.array([run.context.is_reference for run in runs]),
        np.array([run.rounds.shape[1] for run in runs], float),
    )
    levels, groups = np.empty_like(raw), np.empty(raw.shape, np.intp)
    for i in column.values():
        levels[:, i], groups[:, i] = _between_windows(table, raw[:, i], paired[:, i])
    return [
        _corrected(at, run, (levels[i] - raw[i])[columns[i]], groups[i, columns[i]])
        for i, (at, run) in enumerate(placed)
        if not run.context.is_reference
    ]


def unpaired(runs: Sequence[ReducedResult]) -> list[ReducedResult]:
    """Returns runs that `correct` leaves as they were measured."""
    return [replace(run, rounds=np.empty((0, 0))) for run in runs]


def _corrected(position: int, run: ReducedResult, shifts: Values, groups: _Indexes) -> Corrected:
    factors = np.exp(shifts.clip(-300, 300)).tolist()
    times = {
        key: value and value * factor
        for (key, value), factor in zip(run.times.items(), factors, strict=True)
        if not value or factor > 0  # The factor is NaN if a paired value replaces this one.
    }
    numbers = {key: n for key, n in zip(run.times, groups.tolist(), strict=True) if n >= 0}
    return Corrected(position, replace(run, times=times), numbers)


def _within_window(typical: Values, samples: Sequence[tuple[_Indexes, Values]]) -> Values:
    """Returns each member's level in each metric, or NaN if no other member measured the metric.

    Two members differ by the median of their differences over the rounds. A member's level is the
    mean of what all members imply for it, which is the least-squares fit to those medians.
    """
    length = max(rounds.shape[1] for _, rounds in samples)
    logs = np.full((*typical.shape, length), np.nan)
    for member, (columns, rounds) in zip(logs, samples, strict=True):
        member[columns, : rounds.shape[1]] = _log(rounds)
    logs[np.isnan(typical)] = np.nan
    levels = np.full_like(typical, np.nan)
    for level, member in zip(levels, logs, strict=True):
        implied = typical + _median(member - logs)
        count = np.isfinite(implied).sum(axis=0)
        np.divide(np.nansum(implied, axis=0), count, out=level, where=count > 1)
    return levels


def _between_windows(runs: _Runs, raw: Values, paired: Values) -> tuple[Values, _Indexes]:
    """Returns each run's corrected level in one metric, and its group or -1."""
    levels, groups = raw.copy(), np.full(len(raw), -1)
    is_paired = np.isfinite(paired)
    if not is_paired.any():
        return levels, groups
    values, is_reference = paired[is_paired], runs.is_reference[is_paired]
    commits, commit = np.unique(runs.commits[is_paired], return_inverse=True)
    _, window = np.unique(runs.windows[is_paired], return_inverse=True)
    weights = runs.rounds[is_paired] * _similarity(values, window, is_reference)
    fitted, commit_groups = _fit(commit, window, values, weights)

    # A window is placed by its references alone, if it has any. Later measurements of its own
    # commits would make old points less noisy than the newest, which would then look unusual.
    weights = weights * (is_reference | (np.bincount(window, is_reference) == 0)[window])
    offsets = np.bincount(window, weights * (fitted[commit] - values)) / np.bincount(
        window, weights
    )
    levels[is_paired], groups[is_paired] = values + offsets[window], commit_groups[commit]

    is_own = is_paired & ~runs.is_reference
    is_tie = np.isin(runs.commits, commits) & np.isfinite(raw) & ~is_paired & ~runs.is_reference
    tied = np.searchsorted(commits, runs.commits[is_tie])
    groups[is_tie] = commit_groups[tied]
    # The fit gives only differences. A group continues the level of the nearest unpaired results
    # among its commits. Without any, it keeps the level of its median window.
    shifts = paired - levels
    shifts[is_tie] = raw[is_tie] - fitted[tied]
    for group in np.unique(groups[is_own]):
        own, ties = (np.flatnonzero(mask & (groups == group)) for mask in (is_own, is_tie))
        distances = np.abs(runs.commits[ties, None] - runs.commits[own]).min(axis=1)
        nearest = ties[np.argsort(distances, kind="stable")[:_NEAREST_UNPAIRED]]
        levels[own] += np.median(shifts[nearest if len(ties) else own])
    levels[is_tie & np.isin(runs.commits, runs.commits[is_own])] = np.nan
    return levels, groups


def _similarity(values: Values, window: _Indexes, is_reference: NDArray[np.bool_]) -> Values:
    """Returns a weight for each value, which is 1 within the range of its window's new commits."""
    low, high = np.full(window.max() + 1, np.inf), np.full(window.max() + 1, -np.inf)
    np.minimum.at(low, window[~is_reference], values[~is_reference])
    np.maximum.at(high, window[~is_reference], values[~is_reference])
    distances = np.maximum(low[window] - values, values - high[window]).clip(0, 10)
    return np.asarray(1 / (1 + (distances / _HALF_WEIGHT_DISTANCE) ** 2))


def _fit(
    commit: _Indexes, window: _Indexes, values: Values, weights: Values
) -> tuple[Values, _Indexes]:
    """Fits each value as its commit's level minus its window's offset, by least squares.

    Returns the level and the group of each commit. The first commit of each group has level 0.
    """
    commits = commit.max() + 1
    window, size = commits + window, commits + window.max() + 1
    links = sparse.csc_matrix((weights, (commit, window)), shape=(size, size))
    _, groups = connected_components(links, directed=False)
    diagonal = np.bincount(commit, weights, size) + np.bincount(window, weights, size)
    diagonal[np.unique(groups, return_index=True)[1]] += 1
    sums = np.bincount(commit, weights * values, size) - np.bincount(window, weights * values, size)
    normal = sparse.diags(diagonal, format="csc") - links - links.T
    return spsolve(normal, sums, "MMD_AT_PLUS_A")[:commits], groups[:commits].astype(np.intp)


def _median(values: Values) -> Values:
    """The median of the last axis, without NaN. `np.nanmedian` is many times slower."""
    ordered, count = np.sort(values), np.isfinite(values).sum(axis=-1, keepdims=True)
    low, high = (np.take_along_axis(ordered, i, axis=-1) for i in ((count - 1) // 2, count // 2))
    return (low + high)[..., 0] / 2


def _log(values: Values) -> Values:
    """Returns NaN for zero, which has no ratio."""
    return np.log(np.where(values > 0, values, np.nan))
