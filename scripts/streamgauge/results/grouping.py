"""Decides which rows of a file belong to one benchmark, and gives each benchmark a unique name."""

import collections
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

Row = Mapping[str, Any]
NamedRow = tuple[str, Row]

_RUN_SUFFIXES = re.compile(
    r"(?:/(?:iterations:\d+|repeats:\d+|min_(?:warmup_)?time:[\d.]+|(?:manual|real|process)_time))"
    r"{1,7}(?=(?:/threads:\d+)?\Z)"
)
_BEFORE_THREADS = re.compile(r"(?=(?:/threads:\d+)?\Z)")
_STANDARD_AGGREGATES = ("mean", "median", "stddev", "cv")
_COMPLEXITY_FIT = ("BigO", "RMS")


@dataclass(frozen=True, slots=True)
class Group:
    """The rows of one benchmark."""

    run_name: str
    repetitions: list[Row] = field(default_factory=list)
    aggregates: dict[str, Row] = field(default_factory=dict)

    @property
    def is_ambiguous(self) -> bool:
        """Whether nothing shows that the rows are repetitions, and not separate benchmarks."""
        unmarked = len(self.repetitions) > 1 and not _is_typed(self.repetitions[0])
        return unmarked and not self.aggregates


@lru_cache(maxsize=4096)
def identity(run_name: str) -> str:
    """Returns the name of a case without the suffixes that describe how it was run."""
    return _RUN_SUFFIXES.sub("", run_name) or run_name


def identities(run_names: Sequence[str]) -> list[str]:
    """Returns a unique name for each benchmark.

    Names that differ only by a suffix keep it. Equal names are numbered, as in `sort#1`, `sort#2`.
    """
    if len(set(names := list(map(identity, run_names)))) == len(names):
        return names
    uses = collections.Counter(map(identity, set(run_names)))
    names = [identity(name) if uses[identity(name)] == 1 else name for name in run_names]
    uses, seen = collections.Counter(names), collections.Counter[str]()
    for index, name in enumerate(names):
        while uses[name] > 1 and names[index] in uses:
            seen[name] += 1
            names[index] = _BEFORE_THREADS.sub(f"#{seen[name]}", name, count=1)
    return names


def group_rows(rows: Sequence[NamedRow]) -> list[Group]:
    """Returns the benchmarks in the order of the file. The rows of a complexity fit are omitted."""
    by_name: dict[str, list[tuple[str, Row]]] = {}
    for run_name, aggregate, row in _classify(rows):
        if aggregate not in _COMPLEXITY_FIT:
            by_name.setdefault(run_name, []).append((aggregate, row))
    return [group for name, own in by_name.items() for group in _split(name, own)]


def _split(run_name: str, rows: Sequence[tuple[str, Row]]) -> list[Group]:
    """Separates benchmarks that were registered under one name, in the order of registration."""
    if len(rows) == 1 and not rows[0][0]:  # This is the common case, so it is worth a shortcut.
        return [Group(run_name, [rows[0][1]])]
    groups: dict[tuple[int, int], Group] = {}
    key, is_one = (-1, 0), _is_summarized_as_one(rows)
    for aggregate, row in rows:
        family, instance = row.get("family_index"), row.get("per_family_instance_index")
        if type(family) is int:
            key = family, instance if type(instance) is int else 0
        elif key in groups and not is_one and _starts_another(groups[key], aggregate, row):
            key = key[0], key[1] + 1
        group = groups.get(key) or groups.setdefault(key, Group(run_name))
        if aggregate:
            group.aggregates[aggregate] = row
        else:
            group.repetitions.append(row)
    return [groups[key] for key in sorted(groups)]


def _is_summarized_as_one(rows: Sequence[tuple[str, Row]]) -> bool:
    """Whether a single mean follows all of the repetitions, counts them, and lies among them."""
    means = [row for aggregate, row in rows if aggregate == "mean"]
    if len(means) != 1:
        return False
    times: list[Any] = [row.get("real_time") for aggregate, row in rows if not aggregate]
    mean = means[0].get("real_time")
    return (
        1 < len(times) == means[0].get("iterations")
        and all(aggregate for aggregate, _ in rows[len(times) :])
        and all(type(each) in (float, int) for each in (mean, *times))
        and min(times) <= mean <= max(times)
    )


def _starts_another(group: Group, aggregate: str, row: Row) -> bool:
    """CSV files and old versions do not number their benchmarks.

    However, the repetitions of one benchmark share an iteration count, and aggregates follow them
    if there are several.
    """
    if aggregate:
        return aggregate in group.aggregates or (len(group.repetitions) == 1 and not _is_typed(row))
    if group.aggregates:
        return True
    counts = group.repetitions[0].get("iterations"), row.get("iterations")
    may_be_single = not _is_typed(row) or row.get("repetitions") in (0, 1)
    return may_be_single and all(counts) and counts[0] != counts[1]


def _is_typed(row: Row) -> bool:
    """CSV files and versions before 1.5 do not say which rows are aggregates."""
    return isinstance(row.get("run_type"), str)


def _classify(rows: Sequence[NamedRow]) -> Iterator[tuple[str, str, Row]]:
    """Yields the run name, the aggregate name and the row. A repetition has no aggregate name."""
    aggregates_end = repetitions = 0
    for index, (name, row) in enumerate(rows):
        if _is_typed(row):
            aggregate = row.get("aggregate_name") if row["run_type"] == "aggregate" else ""
            if not isinstance(aggregate, str):
                aggregate = name.rpartition("_")[2]
            yield name.removesuffix(f"_{aggregate}") if aggregate else name, aggregate, row
            continue
        stem, _, suffix = name.rpartition("_")
        if stem and index >= aggregates_end:
            preceding = repetitions if rows[index - 1][0] == stem else 0
            aggregates_end = index + _count_aggregates(rows, index, preceding)
        repeated = repetitions if rows[index - 1][0] == name else 0
        repetitions = 0 if index < aggregates_end else repeated + 1
        is_fit = suffix in _COMPLEXITY_FIT and not row.get("iterations") and _has_time(row)
        yield (stem, suffix, row) if index < aggregates_end or is_fit else (name, "", row)


def _count_aggregates(rows: Sequence[NamedRow], start: int, repetitions: int) -> int:
    """Returns how many rows from `start` on are unmarked aggregates. `sort_mean` may be a case.

    The aggregates of a benchmark are adjacent, share an iteration count, and include a mean and a
    standard deviation. If the latter was deleted, that count must equal `repetitions`, the
    number of preceding rows with the benchmark's name.
    """
    stem, _, first = rows[start][0].rpartition("_")
    if first not in _STANDARD_AGGREGATES:
        return 0
    count = rows[start][1].get("iterations")
    suffixes: set[str] = set()
    for index in range(start, len(rows)):
        (own_stem, _, suffix), row = rows[index][0].rpartition("_"), rows[index][1]
        # The earliest versions give the standard deviation no iteration count.
        matches = (
            row.get("iterations") == count
            if row.get("iterations")
            else suffix in _STANDARD_AGGREGATES
        )
        is_repeated = index + 1 < len(rows) and rows[index + 1][0] == rows[index][0]
        is_case = suffix not in _STANDARD_AGGREGATES and is_repeated
        if own_stem != stem or suffix in suffixes or is_case or not (matches and _has_time(row)):
            break
        suffixes.add(suffix)
    if repetitions == 1 and rows[start - 1][1].get("iterations") == count:
        return 0  # One repetition has no aggregates, so these are cases with a fixed count.
    is_whole = "stddev" in suffixes or count == repetitions > 1
    return len(suffixes) if "mean" in suffixes and is_whole else 0


def _has_time(row: Row) -> bool:
    return row.get("error_occurred") is not True and row.get("skipped") is not True
