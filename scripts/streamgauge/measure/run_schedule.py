"""How many samples a run takes, and how long each is. A budget keeps large suites fast."""

from dataclasses import dataclass, replace

from streamgauge.results.model import Case

_LONG_TAIL_SECONDS = 1.5


@dataclass(frozen=True, slots=True)
class RunSchedule:
    """A run consists of rounds. Core cases are in every round, and the other cases take turns."""

    rounds: int
    seconds: float  # The length of a sample. No filter changes it, so all runs are comparable.
    min_samples: int  # Even the most expensive case gets this many.
    budget: float  # Seconds of wall time that the non-core cases share.
    tail_samples: int = 0  # How many samples of a case are long enough for its 99th percentile.
    max_non_core_seconds: float = 0.02  # More processes add more precision than longer samples.

    def with_samples(self, count: int | None) -> "RunSchedule":
        """Returns a schedule that takes exactly `count` samples of every case, if one is given."""
        return replace(self, rounds=count, min_samples=count) if count else self

    def seconds_for(self, case: Case) -> float:
        return self.seconds if case.core else min(self.seconds, self.max_non_core_seconds)

    def tail_samples_for(self, tail_seconds: float, *, filtered: bool) -> int:
        """A very long tail gets one sample, and only if a filter selected its case."""
        if tail_seconds <= _LONG_TAIL_SECONDS:
            return self.tail_samples
        return min(self.tail_samples, 1 if filtered else 0)

    def is_due(self, round_number: int, samples: int, spent: float, share: float) -> bool:
        """Whether cases with this `share` of the budget take part in a round, counted from 1.

        So far they have taken `samples` samples in `spent` seconds. Both allowances grow with each
        round. This spreads the samples over the whole run, while machine conditions vary.
        """
        if samples * self.rounds < self.min_samples * round_number:
            return True
        return spent + spent / samples <= share * self.budget * round_number / self.rounds


QUICK = RunSchedule(rounds=3, seconds=0.005, min_samples=1, budget=4.0)
# A plain Google Benchmark program needs a process for each sample of each case.
PLAIN = RunSchedule(rounds=40, seconds=0.07, min_samples=5, budget=20.0, max_non_core_seconds=0.07)
# GPU processes start slowly and agree well with each other. CPU processes start at once, but their
# times depend on which cores and memory they get, so it takes many of them to average that out.
DEFAULT = {
    "gpu": RunSchedule(rounds=10, seconds=0.07, min_samples=4, budget=30.0, tail_samples=3),
    "cpu": RunSchedule(rounds=100, seconds=0.004, min_samples=10, budget=25.0, tail_samples=3),
}
