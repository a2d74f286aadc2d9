"""A case without a recorded revision means the same to every command."""

import pytest
from invented_histories import history, invoke, noisy
from result_documents import processes, run

from streamgauge.analysis.compare.stored import compare
from streamgauge.analysis.statistics import reduced
from streamgauge.analysis.statistics.summary import mixed_revisions


@pytest.mark.parametrize(
    ("revision", "program", "commits", "comparable"),
    [
        (None, "./bench", ("abc", "def"), True),
        (1, "./bench", ("abc", "def"), True),
        (2, "./bench", ("abc", "abc"), True),
        (2, "./other", ("abc", "abc"), False),
        (2, "./bench", ("abc", "def"), False),
        (2, "./bench", ("unknown", "unknown"), False),
    ],
)
def test_a_missing_revision_matches_only_if_it_is_implied(revision, program, commits, comparable):
    top = {"cases": [{"name": "a", "revision": revision}]}
    plain = run(processes("a", 1), executable=program, commit=commits[0])
    recorded = run(processes("a", 1), top=top, executable="/opt/bench", commit=commits[1])
    for results in ([plain, recorded], [recorded, plain]):
        (found,) = compare(results[:1], results[1:]).rows
        assert (found.reason or found.verdict) == ("same" if comparable else "not comparable")
        assert mixed_revisions(results) == ([] if comparable else ["a"])
        one, other = reduced.with_revisions(list(map(reduced.reduce_result, results)))
        assert (one.times.keys() == other.times.keys()) == comparable
        assert one.quartiles.keys() == one.times.keys()


def test_a_missing_revision_does_not_join_the_first_one_of_a_revised_case():
    results = [
        run(processes("a", 1), top={"cases": [{"name": "a", "revision": revision}]})
        for revision in (1, 2, None)
    ]
    runs = reduced.with_revisions(list(map(reduced.reduce_result, results)))
    assert len({key for each in runs for key in each.times}) == 3


@pytest.mark.parametrize("time", [100, 300])
def test_track_neither_passes_nor_blames_a_commit_of_unknown_revision(tmp_path, time):
    for revision in (1, 2):
        top = {"cases": [{"name": "a", "revision": revision}]}
        history(tmp_path, noisy([100] * 15), start=15 * revision, top=top)
    assert invoke("track", tmp_path, "--fail-on-inconclusive").exit_code == 0
    history(tmp_path, [time], start=45)
    done = invoke("track", tmp_path, "--fail-on-inconclusive")
    assert (done.exit_code, "is slower" in done.output) == (1, False)
