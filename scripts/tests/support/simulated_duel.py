"""Duels between simulated benchmarks, on a clock that only the benchmarks advance."""

import contextlib
import math
import random
from collections import Counter
from dataclasses import dataclass, field

from streamgauge.analysis.duel.decision import decide
from streamgauge.measure.duel import DuelOptions, duel_benchmarks
from streamgauge.results.model import Case, Sample


@dataclass(frozen=True)
class Simulated:
    """One case. `noise` is the relative standard deviation between processes."""

    ratio: float = 1.0
    noise: float = 0.002
    iteration: float = 1e-6  # seconds
    setup: float = 0.0  # seconds in each repetition
    new_setup: float = 0.0  # further seconds on the new side
    slow_share: float = 0.0  # of the new side's measurements, which take three times as long
    skips_after: float = math.inf  # measurements on the new side
    core: bool = False
    environment: dict = field(default_factory=dict)


class SimulatedBenchmark:
    label, listing_seconds = "simulated", 0.002

    def __init__(self, duel, is_new):
        self.duel, self.is_new, self.stays_running = duel, is_new, not duel.one_shot
        self.context, self.luck, self.measurements = {}, {}, Counter()
        self.cases = {
            name: Case(name, core=case.core, environment=case.environment)
            for name, case in duel.cases.items()
        }

    def start(self, environment):
        if self.stays_running:
            self.start_process()
        return contextlib.nullcontext()

    def start_process(self):
        self.duel.now += self.duel.start_up
        self.duel.processes.append([])
        self.requests, self.luck = self.duel.processes[-1], {}

    def sample(self, names, seconds, repetitions=1):
        if not self.stays_running:
            self.start_process()
        measured = {}
        for name in names:
            case = self.duel.cases[name]
            self.requests.append((name, seconds, repetitions))
            self.duel.now += repetitions * (case.setup + max(seconds / repetitions, case.iteration))
            self.duel.now += case.new_setup * self.is_new
            if case.new_setup * self.is_new >= self.duel.limit:
                measured[name] = Case(name, errors=("hung",))
                continue
            self.measurements[name] += self.is_new
            if self.measurements[name] > case.skips_after:
                measured[name] = Case(name, skip="busy")
                continue
            luck = self.luck.setdefault(name, math.exp(random.gauss(0, case.noise)))
            if self.is_new and case.slow_share and random.random() < case.slow_share:
                luck *= 3
            sample = Sample(1e9 * case.iteration * luck * case.ratio**self.is_new)
            measured[name] = Case(name, (sample,) * repetitions)
        return measured


class SimulatedDuel:
    """Runs the duel. `processes` lists the (case, seconds, repetitions) of each process."""

    def __init__(self, cases, mode="slices", *, start_up=0.005, one_shot=False, seed=0, **options):
        random.seed(seed)
        self.cases, self.start_up, self.one_shot = cases, start_up, one_shot
        self.now, self.processes, self.log = 0.0, [], []
        sides = [SimulatedBenchmark(self, is_new) for is_new in (False, True)]
        chosen = DuelOptions(**options)
        self.limit = chosen.limits.measurement
        self.measured = duel_benchmarks(sides, mode, chosen, self.log.append, lambda: self.now)
        self.comparison = decide(self.measured, margin=chosen.margin, command=["duel"])
        self.rows = {row.name: row for row in self.comparison.rows}
        self.verdicts = {name: row.verdict for name, row in self.rows.items()}
