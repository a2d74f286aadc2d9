"""Chooses which commits are measured together, and which measured ones connect them to a history.

A window is a set of commits that share their rounds. A reference is a commit that already has a
result and is measured again in a window.
"""

import math
import random
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

DEFAULT_WINDOW = 16
# With only two, the errors of neighboring commits are so similar that they can look like a step.
_REFERENCES = 3
# A paired history takes its level from the unpaired results before it. The median of this many is
# not misled by a spike among them.
_UNPAIRED_REFERENCES = 5


def scattered(commits: Sequence[T]) -> Iterator[T]:
    """Yields the newest commit first, and then keeps halving the gaps."""
    bits = len(commits).bit_length()
    for age in sorted(range(len(commits)), key=lambda age: f"{age:0{bits}b}"[::-1]):
        yield commits[-1 - age]


def windows(commits: Sequence[T], size: int) -> list[list[T]]:
    """Splits commits, oldest first, into similar windows that each span the whole range.

    All commits of a window share the error of its connection to the others. Among neighboring
    commits, that error would look like a step. Among scattered ones, it is noise.
    """
    order, count = list(scattered(commits)), math.ceil(len(commits) / size)
    return [order[len(order) * i // count : len(order) * (i + 1) // count] for i in range(count)]


def references(
    measured: Sequence[T], *, nearest_is_paired: bool, rng: random.Random
) -> tuple[int, list[T]]:
    """Returns how many references a window needs, and the candidates in order of preference.

    `measured` starts with the commit that is nearest to the window. That one is most likely to have
    the same cases. If it were the only reference, the errors of successive windows would add up. So
    the others are drawn at a distance that is uniform on a logarithmic scale, which leaves a short
    path between any two commits.
    """
    nearest = 1 if nearest_is_paired else _UNPAIRED_REFERENCES
    wanted = max(_REFERENCES, nearest)
    candidates, others = list(measured[:nearest]), list(measured[nearest:])
    while others and len(candidates) < 2 * wanted:  # Old commits may no longer build.
        candidates.append(others.pop(int((len(others) + 1) ** rng.random()) - 1))
    return wanted, candidates
