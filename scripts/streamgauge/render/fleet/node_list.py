"""Abbreviates a list of host names with ranges, as Slurm does."""

import re
from collections.abc import Iterable
from itertools import groupby

from streamgauge.render.numbers import count

_NUMBERED = re.compile(r"(.*?)([0-9]{1,9})([^0-9]*)")  # The last number of a name.


def node_list(names: Iterable[str], most: int) -> str:
    """For example, "gpu[01-03, 07], login". The nodes after `most` ranges are only counted."""
    parts = {name: _NUMBERED.fullmatch(name) for name in names}
    ranges: list[tuple[tuple[str, str], list[str]]] = []
    for prefix, suffix, _, digits in sorted(
        (m[1], m[3], len(m[2]), m[2]) for m in parts.values() if m
    ):
        if ranges and ranges[-1][0] == (prefix, suffix) and _follows(ranges[-1][1][-1], digits):
            ranges[-1][1].append(digits)
        else:
            ranges.append(((prefix, suffix), [digits]))
    words = []
    for (prefix, suffix), own in groupby(ranges[:most], lambda each: each[0]):
        text = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else run[0] for _, run in own)
        words.append(prefix + (text if text.isdigit() else f"[{text}]") + suffix)
    plain, room = sorted(name for name in parts if not parts[name]), max(most - len(ranges), 0)
    rest = sum(len(run) for _, run in ranges[most:]) + len(plain[room:])
    return ", ".join(words + plain[:room]) + (f" and {count(rest, 'more node')}" if rest else "")


def _follows(previous: str, digits: str) -> bool:
    return digits == str(int(previous) + 1).zfill(len(previous))
