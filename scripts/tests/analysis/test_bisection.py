"""Tests the search for the commit that caused a slowdown, using simulated duels."""

import math
import random
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamgauge.analysis.bisect.search import bisect, select_case, with_command
from streamgauge.analysis.compare.comparison import Row
from streamgauge.analysis.compare.verdicts import verdict
from streamgauge.errors import StreamgaugeError
from streamgauge.git.commit import Commit
from streamgauge.render.bisect.output import build
from streamgauge.render.formats import text

COMMAND = ("streamgauge", "bisect", "v1", "main", "--pairs=20", "--filter=.")
RETRY = "streamgauge bisect v1 main --filter '^({})$' --pairs 80"


def row(ratio, width=0.01, name="a"):
    shift = math.log(ratio)
    outcome = verdict(shift, shift - width, shift + width, 0.02)
    return Row(name, outcome, 1, ratio, ratio, ratio / math.exp(width), ratio * math.exp(width))


def search(times, noise=lambda: 0, width=0.01, branches=None):
    """A time of None means that the commit does not build. `branches` maps merges to times."""
    duels, known = [], {}

    def line(name, times):
        commits = [Commit(f"{name}{n}", (), "", "") for n in range(len(times))]
        known.update(zip(commits, times, strict=True))
        return commits

    def run_duel(base, new):
        if None in (known[base], known[new]):
            raise StreamgaugeError("does not build")
        duels.append((base, new))
        return row(known[new] / known[base] * math.exp(noise()), width)

    def branch(_, merge):
        return line(f"{merge.sha}.", (branches or {}).get(merge.sha, []))

    return bisect(line("", times), row(times[-1] / times[0]), run_duel, branch), duels


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(1, 40), st.integers(1, 40), st.sets(st.integers(1, 78)))
def test_the_suspects_are_the_planted_commit_and_its_unbuildable_neighbours(before, after, broken):
    broken = broken - {before + after - 1}
    times = [None if n in broken else 1 + 0.1 * (n >= before) for n in range(before + after)]
    found, duels = search(times)
    first = max(n for n in range(before) if n not in broken) + 1
    last = min(n for n in range(before, len(times)) if n not in broken)
    assert [int(commit.sha) for commit in found.suspects] == list(range(first, last + 1))
    assert found.confirmed
    assert (found.culprit is not None) == (first == last)
    assert duels[-1] == (found.before, found.suspects[-1])
    assert broken or len(duels) <= 2 * math.ceil(math.log2(len(times))) + 1


def test_a_small_step_does_not_hide_the_large_one():
    found, _ = search([1] * 3 + [1.05] * 20 + [1.26] * 7)
    assert found.culprit.sha == "23"
    assert "also changed the time, by a combined ratio of 1.050." in text.render(build(found))


def test_duels_too_noisy_for_a_verdict_are_repeated():
    rng = random.Random(0)
    found = [search([1] * 19 + [1.1] * 11, lambda: rng.gauss(0, 0.035), 0.09) for _ in range(200)]
    assert sum(each.suspects[0].sha == "19" for each, _ in found) >= 197


def test_a_gradual_slowdown_has_no_culprit():
    found, _ = search([1.005**n for n in range(30)])
    assert found.culprit is None
    found = with_command(found, COMMAND, 20)
    assert text.render(build(found)).startswith("Cannot tell which commit made a slower.")
    data = build(found).data
    assert (data["outcome"], data["command"]) == ("cannot tell", RETRY.format("a"))


@pytest.mark.parametrize(
    ("branch", "culprit"),
    [([1, 1, 1.2, 1.2], "1.2"), ([1, 1, 1], "1"), ([1, 1.03], "1"), ([None, 1.2], "1")],
)
def test_a_merge_is_blamed_only_for_what_its_branch_does_not_explain(branch, culprit):
    found, _ = search([1, 1.2, 1.2], branches={"1": branch})
    assert found.culprit.sha == culprit
    assert [merge.sha for merge in found.merges] == ([] if culprit == "1" else ["1"])


def test_the_named_or_most_clearly_slower_case_is_selected():
    rows = [row(1.5, 0.39, "noisy"), row(1.3, name="sort/80"), row(1.1, name="sort/8"), row(1)]
    assert select_case(rows, "", COMMAND, 20).name == "sort/80"
    assert select_case(rows, "sort/8", COMMAND, 20).name == "sort/8"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([row(1), row(2, name="b")], "no regression larger than 1.1% from GOOD to BAD in a,"),
        (
            [row(1, 0.015, "b"), row(0.5, name="c")],
            "larger than 1.6% from GOOD to BAD in any of the 2",
        ),
        ([row(1.03, 0.1, "b"), row(0.5, name="c")], f"b (inconclusive); run: {RETRY.format('b')}"),
        (
            [Row("b", "error", reason="newly fails", detail="it broke"), row(1, name="c")],
            "b (newly fails: it broke); run: streamgauge duel --commits v1 main --pairs=20",
        ),
        ([Row("b", "missing", reason="added")], "cannot tell"),
        ([replace(row(1), verdict="slower", reason="slow tail")], "cannot tell"),
    ],
)
def test_without_a_slower_case_the_outcome_is_a_bound_or_a_command(rows, message):
    with pytest.raises(StreamgaugeError, match=re.escape(message)):
        select_case(rows, "a", COMMAND, 20)
