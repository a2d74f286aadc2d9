"""Finds the metrics in which the devices of one model form a slower and a faster group."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from streamgauge.analysis.common_shift import CommonShift, common_shift
from streamgauge.analysis.fleet import evidence
from streamgauge.analysis.fleet.evidence import ALPHA, Contrasts
from streamgauge.analysis.fleet.measurements import Mask, Measurements, quantile
from streamgauge.analysis.fleet.members import Member, fact_groups, separating_facts
from streamgauge.analysis.fleet.outliers import Finding
from streamgauge.analysis.statistics.intervals import Values
from streamgauge.analysis.statistics.reduced import MetricKey


@dataclass(frozen=True, slots=True)
class Difference:
    """The medians of one metric in the two groups of a split."""

    key: MetricKey
    slower: float
    faster: float

    @property
    def ratio(self) -> float:
        return self.slower / self.faster

    @property
    def distance(self) -> float:
        """The larger median divided by the smaller one."""
        return max(self.ratio, 1 / self.ratio)


@dataclass(frozen=True, slots=True)
class Split:
    slower: Sequence[Member]
    faster: Sequence[Member]
    differences: Sequence[Difference]  # The largest comes first.
    # For each context key that separates the groups, its values in the slower and the faster one.
    explained_by: Mapping[str, tuple[Sequence[str], Sequence[str]]]
    common_shift: CommonShift | None

    @property
    def is_single_device(self) -> bool:
        return len(self.slower) == 1

    def findings(self) -> Iterator[Finding]:
        """Compares each slower member with the median of the faster ones."""
        for member in self.slower:
            for each in self.differences:
                if member.times.get(each.key):
                    yield Finding.of(member, each.key, each.faster)


@dataclass(frozen=True, slots=True)
class _Candidate:
    worse: Mask
    better: Mask
    # The test can omit the devices at a third level, because they would look like noise.
    tested: Mask
    log_choices: float  # The logarithm of the number of candidates that it was chosen from.
    from_fact: bool = False


def find_splits(data: Measurements, margin: float) -> tuple[list[Split], Measurements]:
    """Also returns the measurements with a separate column for each group of each split."""
    facts = np.unique(np.array(list(fact_groups(data.members)), dtype=bool), axis=0)
    everyone = np.ones(len(data.members), dtype=bool)
    sides = [side for has in facts for side in (has, ~has)]
    known = [_Candidate(side, ~side, everyone, math.log(len(sides)), True) for side in sides]
    splits = []
    while found := _strongest(data, [*known, *_cuts(data, margin)], margin):
        splits.append(_split(data, *found, margin))
        data = data.divided(found[1], found[0].worse, found[0].better)
    return splits, data


def _cuts(data: Measurements, margin: float) -> Iterator[_Candidate]:
    """Cuts each column into the two, and then the three, levels that fit it best."""
    for values in data.deviations.T:
        ordered = np.sort(values[np.isfinite(values)])
        size = len(ordered)
        if size < 4 or np.ptp(ordered) <= math.log1p(margin):
            continue
        _, first = _best_cut(ordered, 0, size)
        _, second = max(_best_cut(ordered, 0, first), _best_cut(ordered, first, size))
        low, high = sorted((first, second))
        for start, cut, end in ((0, first, size), (0, low, high), (low, high, size)):
            if min(cut - start, end - cut) >= 2:
                tested = (values >= ordered[start]) & (values <= ordered[end - 1])
                omitted = size - (end - start)
                choices = evidence.log_partitions(cut - start, end - cut, omitted)
                choices += math.log(size - 3) * (2 if omitted else 1)
                yield _Candidate(values >= ordered[cut], values < ordered[cut], tested, choices)


def _best_cut(ordered: Values, start: int, end: int) -> tuple[float, int]:
    """Returns the largest sum of squares that one cut explains, and the position of that cut."""
    part = ordered[start:end]
    if len(part) < 2:
        return -1, start
    below = np.arange(1, len(part))
    gains = np.cumsum(part - part.mean())[:-1] ** 2 * len(part) / (below * (len(part) - below))
    return float(gains.max()), start + int(gains.argmax()) + 1


def _strongest(
    data: Measurements, candidates: Sequence[_Candidate], margin: float
) -> tuple[_Candidate, Mask] | None:
    """Returns the significant candidate that explains most, and the columns that it splits."""
    if not candidates:
        return None
    contrasts = _contrasts(data, candidates)
    surprises = np.where(contrasts.shifts > 0, contrasts.surprise(), 0)
    choices = np.array([each.log_choices for each in candidates])
    for i in np.argsort(choices - surprises.sum(axis=1), kind="stable"):
        each, shifts = candidates[i], contrasts.shifts[i]
        needed = evidence.needed_surprise(
            data, each.log_choices, ALPHA * (0.15 if each.from_fact else 0.35)
        )
        large = shifts - (0 if each.from_fact else 2 * contrasts.errors[i]) > math.log1p(margin)
        proven = (surprises[i] > needed) & large
        if not proven.any():
            continue
        gaps = _gaps(data, each)
        proven &= gaps > math.log1p(margin)
        minority = min(each.worse, each.better, key=np.sum)
        if not (each.from_fact or proven[-1]):
            highs = quantile(data.deviations[each.worse & each.tested], 0.5, axis=0)
            for j in np.flatnonzero(proven).tolist():
                levels = highs[j], highs[j] - gaps[j]
                proven[j] = not evidence.is_second_mode(data, j, *levels, int(minority.sum()))
        # Once the groups are known, less evidence shows that they differ in another metric too.
        likely = proven[-1] | (surprises[i, :-1] > math.log(len(data.keys) / ALPHA))
        columns = likely & (gaps[:-1] > math.log1p(margin))
        if proven.any() and columns.any():
            sizes = np.where(columns, gaps[:-1], 0)
            if proven[-1] or not evidence.could_be_spikes(data, minority, sizes, each.log_choices):
                return each, columns
    return None


def _contrasts(data: Measurements, candidates: Sequence[_Candidate]) -> Contrasts:
    values, present = np.nan_to_num(data.deviations), np.isfinite(data.deviations)
    worse = np.array([each.worse & each.tested for each in candidates], dtype=float)
    better = np.array([each.better & each.tested for each in candidates], dtype=float)
    sizes = worse @ present, better @ present
    high, low = worse @ values / np.maximum(sizes[0], 1), better @ values / np.maximum(sizes[1], 1)
    squares = (worse + better) @ values**2 - sizes[0] * high**2 - sizes[1] * low**2
    return Contrasts.of(data, high - low, np.maximum(squares, 0), *sizes)


def _gaps(data: Measurements, candidate: _Candidate) -> Values:
    """Returns each column's difference of medians, or 0 if the groups are not clearly apart."""
    worse, better = (
        data.deviations[side & candidate.tested] for side in (candidate.worse, candidate.better)
    )
    high, low = quantile(worse, 0.5, axis=0), quantile(better, 0.5, axis=0)
    # Of two devices, both must differ. Of more, a third may be near the other group.
    least = quantile(worse, 1 / 3 if len(worse) > 2 else 0, axis=0)
    most = quantile(better, 2 / 3 if len(better) > 2 else 1, axis=0)
    needed = (0.25 if candidate.from_fact else 0.7) * (high - low)
    return np.where(np.minimum(least - low, high - most) > needed, high - low, 0)


def _split(data: Measurements, candidate: _Candidate, columns: Mask, margin: float) -> Split:
    involved = data.present[:, columns].any(axis=1)
    sides = candidate.worse & involved, candidate.better & involved
    slower, faster = (list(compress(data.members, side)) for side in sides)
    highs, lows = (quantile(data.logs[side], 0.5, axis=0) for side in sides)
    medians = {
        j: Difference(data.keys[j], data.value(j, highs[j]), data.value(j, lows[j]))
        for j in np.flatnonzero(np.isfinite(highs - lows)).tolist()
    }
    differences = [each for j, each in medians.items() if columns[j]]
    differences.sort(key=lambda each: -abs(math.log(each.ratio)))
    facts = {
        key: (sorted({m.fact(key) for m in slower}), sorted({m.fact(key) for m in faster}))
        for key in separating_facts(slower, faster)
    }
    ratios = {each.key.name: each.ratio for each in medians.values() if not each.key.counter}
    base, new = ([run for member in side for run in member.runs] for side in (faster, slower))
    return Split(slower, faster, differences, facts, common_shift(ratios, base, new, margin))
