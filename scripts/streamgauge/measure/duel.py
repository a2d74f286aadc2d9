"""Measures two commands against each other, so close in time that drift hits both alike."""

import contextlib
import random
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from streamgauge.errors import StreamgaugeError
from streamgauge.measure.listing import compile_filter
from streamgauge.measure.pace import is_core
from streamgauge.measure.rivals import NOT_A_CASE, Live, OneShot, Rival, needed_by, serves
from streamgauge.measure.schedule import Costs, schedule
from streamgauge.results.duel import Duel, Mode, min_pairs
from streamgauge.results.model import Better, Context, Result

# One measurement. The closer in time the two sides are, the less the machine changes between them.
_SECONDS: Mapping[Mode, float] = {"slices": 0.00025, "processes": 0.001, "cases": 0.002}
_LONGEST = 0.1


def duel(
    base: Sequence[str],
    new: Sequence[str],
    *,
    mode: Mode | None = None,
    pattern: str = "",
    pairs: int | None = None,
    budget: float | None = None,
    min_time: float | None = None,
    directions: Mapping[str, Better] | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> Duel:
    """Duel two commands, each a list of arguments. `analysis.duel.decide` gives the verdicts.

    `pattern` is searched in each case's name, `budget` is in seconds, `min_time` is the length of
    one measurement, and `directions` names the counters that will be judged besides the declared.
    """
    began = time.monotonic()
    wanted = compile_filter(pattern)
    rivals, mode = _rivals((base, new), pattern, mode)
    bout = _Bout(rivals, mode, min_time or _SECONDS[mode], wanted)
    if not any(bout.cases):
        raise StreamgaugeError(f"--filter {pattern!r} matches no case of either command")

    bout.try_unrivalled()
    costs = bout.warm_up()
    if mode != "slices" and not min_time and bout.running:
        # Beside a slow start, as a GPU's is, a longer measurement is nearly free.
        each = (costs.start_up + sum(costs.rounds.values())) / (2 * len(bout.running))
        if (longer := min(each / 4, _LONGEST)) > 3 * bout.seconds:
            extra = 2 * (longer - bout.seconds)
            costs = replace(costs, rounds={n: cost + extra for n, cost in costs.rounds.items()})
            bout.seconds = longer
    done = 0
    if bout.running:
        comparisons = bout.comparisons(directions or {})
        spent = time.monotonic() - began
        plan = schedule(costs, comparisons, mode, pairs=pairs, budget=budget, spent=spent)
        say(f"mode {mode}: {plan.pairs} pairs, about {max(plan.seconds, 1):.0f} s")
        bout.forget_samples()
        reported = time.monotonic()
        while done < plan.pairs and bout.running:
            bout.pair(plan.rounds)
            done += 1
            now = time.monotonic()
            if budget and now - began > budget and min_pairs(comparisons) <= done < plan.pairs:
                say(f"the budget ran out after {done} pairs")
                break
            if now - reported > 5:
                say(f"pair {done} of {plan.pairs}")
                reported = now
    sides = [
        Result(
            rival.label,
            Context(rival.context),
            {n: c for n, c in cases.items() if c.skip != NOT_A_CASE},
        )
        for rival, cases in zip(rivals, bout.cases, strict=True)
    ]
    return Duel(sides[0], sides[1], mode, done, time.monotonic() - began)


def _rivals(
    commands: Sequence[Sequence[str]], pattern: str, mode: Mode | None
) -> tuple[Sequence[Rival], Mode]:
    if not all(map(serves, commands)):
        if mode in (None, "cases"):
            return [OneShot(command) for command in commands], "cases"
        raise StreamgaugeError(
            f"--mode {mode} needs streamgauge-bench on both sides; use --mode cases"
        )
    rivals = [Live(command, pattern) for command in commands]
    if mode == "cases":
        needs = (map(needed_by, rival.cases.values()) for rival in rivals)
        return list(map(OneShot, commands, needs)), mode
    # A GPU switches context between two live processes, which no hardware has shown harmless.
    on_gpu = any(rival.context["device_kind"] != "cpu" for rival in rivals)
    return rivals, mode or ("processes" if on_gpu else "slices")


class _Bout:
    """Both sides' cases as they gather samples. A case that fails on either side drops out."""

    def __init__(
        self, rivals: Sequence[Rival], mode: Mode, seconds: float, wanted: re.Pattern[str]
    ) -> None:
        self._rivals, self._mode, self.seconds = rivals, mode, seconds
        self._took: dict[tuple[str, int], float] = {}
        self.cases = [{n: c for n, c in r.cases.items() if wanted.search(n)} for r in rivals]

    @property
    def running(self) -> list[str]:
        base, new = self.cases
        return [
            name
            for name, case in base.items()
            if name in new
            and not any(c.errors or c.skip for c in (case, new[name]))
            and case.revision == new[name].revision
        ]

    def comparisons(self, directions: Mapping[str, Better]) -> int:
        """How many rows will share the chance of a false alarm."""
        count = 0
        for case in (self.cases[1][name] for name in self.running):
            better = {counter.name: counter.better for counter in case.counters} | dict(directions)
            count += 1 + sum(
                better.get(c, "neither") != "neither" for c in case.samples[0].counters
            )
        return count

    def try_unrivalled(self) -> None:
        """Measure once each case that has no rival: it may be new, and failing."""
        running = set(self.running)
        for side, cases in enumerate(self.cases):
            alone = [name for name, case in cases.items() if not case.skip and name not in running]
            for names in self._housemates(alone):
                self._in_one_process(side, names)

    def warm_up(self) -> Costs:
        """A pair that fills the caches and shows what a pair costs."""
        names, count = self.running, 2 if self._mode == "slices" else 1
        began = time.monotonic()
        self.pair(dict.fromkeys(names, count))
        rounds = {name: self._took[name, 0] + self._took[name, 1] for name in names}
        start_up = max(time.monotonic() - began - count * sum(rounds.values()), 0)
        return Costs(start_up, {name: rounds[name] for name in self.running})

    def forget_samples(self) -> None:
        for name in self.running:
            for cases in self.cases:
                cases[name] = replace(cases[name], samples=())

    def pair(self, rounds: Mapping[str, int]) -> None:
        """One sample of each case. The random order is what makes the sign test valid."""
        for names in self._housemates(self.running):
            if self._mode == "processes":
                for side in _either_order():
                    self._in_one_process(side, names)
            else:
                self._in_turns(names, rounds)

    def _housemates(self, names: Sequence[str]) -> list[list[str]]:
        """The cases that can share a process on each side, since they need one environment."""
        groups: dict[object, list[str]] = {}
        for name in sorted(names, key=is_core, reverse=True):  # first, before others leave traces
            needs = tuple(needed_by(r.cases[name]) for r in self._rivals if name in r.cases)
            groups.setdefault(needs, []).append(name)
        return list(groups.values())

    def _in_one_process(self, side: int, names: Sequence[str]) -> None:
        with self._alive([side], names):
            for name in names:
                self._measure(side, name)

    def _in_turns(self, names: Sequence[str], rounds: Mapping[str, int]) -> None:
        with self._alive(_either_order(), names):
            for name in names:
                for _ in range(rounds[name]):
                    first, second = (self._measure(side, name) for side in _either_order())
                    if not (first and second):
                        break

    def _measure(self, side: int, name: str) -> bool:
        began = time.monotonic()
        case = self._rivals[side].measure(name, self.seconds)
        self._took[name, side] = time.monotonic() - began
        self.cases[side][name] = replace(
            case, samples=self.cases[side][name].samples + case.samples
        )
        return bool(case.samples)

    @contextlib.contextmanager
    def _alive(self, sides: Sequence[int], names: Sequence[str]) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for rival in (self._rivals[side] for side in sides):
                stack.enter_context(rival.alive(needed_by(rival.cases[names[0]])))
            yield


def _either_order() -> list[int]:
    return random.sample((0, 1), 2)
