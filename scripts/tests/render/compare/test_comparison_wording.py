"""No sentence or title of a comparison contradicts its numbers, whatever the results are."""

import math
import random
import re
from collections import Counter

import pytest
from result_documents import failed, processes, row, run

from streamgauge.analysis.compare.conclusion import conclude
from streamgauge.analysis.compare.groups import groups
from streamgauge.analysis.compare.stored import compare
from streamgauge.analysis.duel.decision import decide
from streamgauge.render.compare import plot
from streamgauge.render.compare.output import build
from streamgauge.results.duel import Duel

X = "\N{MULTIPLICATION SIGN}"
CLAIM = re.compile(
    r"(?P<subject>\w[\w /]*?) (?P<verb>is|are|looks?) (?:up to )?"
    rf"(?:(?P<least>[\d.]+){X} to )?(?:(?P<most>[\d.]+){X} )?"
    r"(?P<word>slower in some samples|slower|faster|worse|better)"
)
DECLARED = [{"name": "misses", "unit": "", "better": "lower"}]


def generated(seed):
    """Mixes changes of every size with every amount of noise, as a duel or as stored results."""
    draw = random.Random(seed)
    samples, noise = draw.choice([1, 3, 14, 14]), draw.choice([0.002, 0.002, 0.05, 0.6])
    factors = draw.choice([[1], [1.5], [0.5, 1], [1, 1, 1.02, 1.09, 1.12, 0.8, 1.98, 4]])
    names = [f"f{f}/{n}" for f in range(draw.randint(1, 4)) for n in range(draw.randint(1, 3))]
    has_counters, is_duel = draw.random() < 0.3, draw.random() < 0.3

    def rows(name, time, rate, misses, slow=0):
        for index in range(samples):
            ns = time * draw.lognormvariate(0, noise) * (5 if index < slow else 1)
            counters = {"items_per_second": rate, "misses": misses} if has_counters else {}
            yield row(name, ns, **counters)

    base = [each for name in names for each in rows(name, 100, 1e6, 50)]
    new = []
    for name in names:
        time, rate, misses = (draw.choice(factors) for _ in range(3))
        usual = list(rows(name, 100 * time, 1e6 / rate, 50 * misses))
        tail, zero = list(rows(name, 100, 1e6, 50, samples // 3)), list(rows(name, 0, 1e6, 50))
        new += draw.choices([usual, tail, zero, [failed(name)], []], [50, 2, 1, 1, 1])[0]
    top = {"cases": [{"name": name, "counters": DECLARED} for name in names]}
    sides = run(base, top=top), run(new or [failed(names[0])], top=top)
    margin = draw.choice([0.02, 0.1])
    if is_duel:
        return decide(Duel(*sides, "slices", samples, 1.0), margin=margin, command=["duel"])
    threshold = margin if draw.random() < 0.15 else None
    return compare(sides[:1], sides[1:], margin=margin, threshold=threshold)


def badness(each):
    """The ratio, turned so that a value above 1 is bad news."""
    ratio = each.ratio or (each.new / each.base if each.base else math.inf if each.new else 1)
    return 1 / ratio if each.counter and each.counter.better == "higher" else ratio


def rows_behind(claim, found):
    """Returns the rows that have the subject, the direction and the certainty of a claim."""
    subject, word = claim["subject"].removeprefix("and "), claim["word"]
    rows = found.counters if word in ("worse", "better") else found.rows
    rows = [each for each in rows if each.compared]
    if not re.match(r"(all )?\d", subject):
        rows = [
            each
            for each in rows
            if subject in (each.title, each.family, each.counter and f"counter {each.counter.name}")
        ]
    is_bad = word not in ("faster", "better")
    verdict = "inconclusive" if "look" in claim["verb"] else "slower" if is_bad else "faster"
    rows = [each for each in rows if each.verdict == verdict]
    if word == "slower in some samples":
        return [each for each in rows if each.reason == "slow tail"]
    return [each for each in rows if badness(each) != 1 and (badness(each) > 1) == is_bad]


def check_claims(sentence, found, seen):
    claims = list(CLAIM.finditer(sentence))
    assert len(claims) == len(re.findall(r"slower|faster|worse|better", sentence))
    for claim in claims:
        seen[claim["verb"][:4] == "look", claim["word"]] += 1
        rows = rows_behind(claim, found)
        assert rows
        factors = [max(r.ratio, 1 / r.ratio) for r in rows if r.ratio]
        for stated in filter(None, (claim["least"], claim["most"])):
            assert float(stated) > 1
            assert any(float(stated) == pytest.approx(each, rel=0.005) for each in factors)
        if claim["subject"].startswith("all "):
            assert len(rows) == len(found.rows)
        if claim["most"] and not re.match(r"(and )?(\d|counter)", claim["subject"]):
            assert float(claim["most"]) == pytest.approx(max(factors), rel=0.005)
    assert ("look" in sentence) == ("to confirm it" in sentence)

    edge = 1 + found.margin + 1e-9
    times = [badness(each) for each in found.rows if each.compared]
    if re.search(r"times are within|time changed by more than", sentence):
        seen["within"] += 1
        assert all(1 / edge <= each <= edge for each in times)
    if "time changed by more than" in sentence:
        assert all(each.verdict == "same" for each in found.rows if each.compared)
    if any(each > edge for each in times):
        assert re.search(r"slower|(is|are) [^,;]*worse", sentence)
    if "too noisy" in sentence:
        assert found.new.processes > 1 or found.mode == "threshold"


def test_the_headline_and_the_outcome_agree_with_the_rows():
    seen = Counter()
    for seed in range(300):
        found = generated(seed)
        concluded = conclude(found)
        document = build(found, concluded)
        finding = document.headline.partition(": ")[2]
        outcome, tally = (span.text for span in document.notes[0].spans)
        try:
            check_claims(finding, found, seen)
            is_bad = re.search(r"(is|are) [^,;]*(slower|worse)|newly fail", finding)
            assert bool(is_bad) == (outcome == "Regression.") == bool(found.regressions)
            if outcome.startswith("Cannot tell"):
                assert re.search("too noisy|too few|could (not )?be compared|: ", finding + outcome)
            if outcome.startswith("No regression"):
                bound = re.search(r"([\d.]+)%", outcome)
                highest = max(each.high or each.ratio or 0 for each in found.rows)
                assert highest <= 1 + (float(bound[1]) / 100 if bound else 0) + 1e-9
            for verdict in ("slower", "faster", "same", "inconclusive"):
                stated = re.search(rf"(\d+) {verdict}", tally)
                assert int(stated[1] if stated else 0) == sum(
                    each.verdict == verdict for each in found.rows
                )
        except AssertionError as error:
            raise AssertionError(f"seed {seed}: {finding}. {outcome} {tally}") from error
        seen[concluded.outcome] += 1
    words = ("slower", "faster", "worse", "slower in some samples")
    kinds = [(doubtful, word) for doubtful in (False, True) for word in words]
    kinds.remove((False, "slower in some samples"))  # Only a long duel can confirm a slow tail.
    assert all(seen[kind] for kind in [*kinds, "within", "no regression", "cannot tell"]), seen


def test_the_title_of_the_plot_agrees_with_its_points():
    for found in map(generated, range(100)):
        title = plot.title(found, [group for group in groups(found) if not group.is_counter])
        if not re.match(r"\d+ cases?: ", title):  # This is the tally, which is checked above.
            check_claims(title[0].lower() + title[1:], found, Counter())


def test_a_title_counts_the_cases_if_their_names_do_not_fit():
    names = [letter * 80 for letter in "abc"]
    base, new = ([run([row("d", 1)], [row(name, time) for name in names])] for time in (1, 2))
    found = compare(base, new)
    assert plot.title(found, groups(found)) == (
        f"3 cases look up to 2.00{X} slower, but there are too few processes to confirm it"
    )


def headline(base, new):
    found = compare([run(base)], [run(new)])
    return build(found, conclude(found)).headline.removeprefix("From base to new: ")


def test_a_large_difference_is_stated_even_if_it_is_too_noisy_to_confirm():
    base, new = ([row("a", ns * luck) for luck in (0.4, 1, 2.5)] for ns in (291, 1164))
    assert headline(base, new) == (
        f"a looks 4.00{X} slower, but the results are too noisy to confirm it"
    )


def test_two_machines_that_differ_in_every_row_are_not_called_alike():
    base = [row(f"case{n}", 100) for n in range(18)]
    new = [row(f"case{n}", 120 + 45 * n / 17) for n in range(18)]
    assert headline(base, new) == (
        f"all 18 cases look 1.20{X} to 1.65{X} slower, "
        "but there are too few processes to confirm it"
    )


def test_good_news_does_not_hide_a_case_that_is_too_noisy():
    base = processes("a", 100) + processes("b", 100)
    assert headline(base, processes("a", 50) + processes("b", 108)) == (
        f"a is 2.00{X} faster; the results are too noisy to rule out a change in 1 case"
    )


@pytest.mark.parametrize(
    ("luck", "expected"),
    [
        ((0.99, 1, 1.01), f"a is 2.00{X} slower"),
        ((0.4, 1, 2.5), f"items_per_second of a is 2.00{X} worse"),
    ],
)
def test_a_rate_is_named_only_if_it_shows_more_than_the_time(luck, expected):
    base, new = ([row("a", k * each, items_per_second=1 / k) for each in luck] for k in (1, 2))
    assert headline(base, new) == expected
