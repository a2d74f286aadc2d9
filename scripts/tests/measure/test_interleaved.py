"""The order and the length of the samples that `backfill` takes, on a simulated clock."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from streamgauge.measure import interleaved, recording
from streamgauge.measure.benchmark import Reply
from streamgauge.measure.interleaved import DEFAULT_ROUNDS, Interleaved
from streamgauge.measure.rows import sample_row
from streamgauge.results.model import Case, Sample


@pytest.fixture
def measure(monkeypatch):
    """Returns a function that measures four programs. It returns the calls of each round."""

    def run(process_seconds, iteration_seconds):
        clock, calls = [0.0], []

        def program(command, _):
            def sample(name, seconds, repetitions=1):
                clock[0] += process_seconds
                calls.append((command, seconds, repetitions))
                return Reply({}, (sample_row(name, Sample(iteration_seconds * 1e9)),))

            return SimpleNamespace(cases={"a": Case("a")}, start=nullcontext, measure=sample)

        monkeypatch.setattr(interleaved, "time", SimpleNamespace(monotonic=lambda: clock[0]))
        monkeypatch.setattr(recording, "can_serve", lambda _: False)
        monkeypatch.setattr(recording, "OneShotBenchmark", program)
        programs = [recording.open_recording(name, "", quick=False) for name in "wxyz"]
        list(Interleaved(programs, print).rounds(DEFAULT_ROUNDS))
        return [calls[start : start + 4] for start in range(0, len(calls), 4)]

    return run


def test_each_round_measures_every_program_alike_in_a_new_order(measure):
    rounds = measure(0.01, 1e-6)
    assert all(sorted(name for name, *_ in calls) == list("wxyz") for calls in rounds)
    assert all(len({call[1:] for call in calls}) == 1 for calls in rounds)
    assert len({tuple(calls) for calls in rounds}) > 5


@pytest.mark.parametrize(
    ("process", "iteration", "rounds", "seconds", "repetitions"),
    [
        (0.01, 1e-6, 40, 0.002, 10),
        (0.125, 1e-6, 12, 0.002, 10),  # A busy machine delays the start.
        (0.01, 0.001, 40, 0.002, 2),
        (0.125, 0.1, 12, 0.002, 1),
        (2, 1e-6, 5, 0.07, 1),
    ],
)
def test_the_samples_fit_the_cost_of_a_case(
    measure, process, iteration, rounds, seconds, repetitions
):
    measured = measure(process, iteration)
    assert (len(measured), *measured[-1][0][1:]) == (rounds, seconds, repetitions)
