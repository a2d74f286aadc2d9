"""Counts the outcomes of the rules, and compares them between devices."""

from collections.abc import Sequence
from dataclasses import dataclass

from streamgauge.results.model import Check, Result, Status

BY_URGENCY: tuple[Status, ...] = ("fail", "inconclusive", "observed", "pass", "skip")


@dataclass(frozen=True, slots=True)
class Rule:
    """The outcomes of one rule on several devices."""

    about: Check  # One of `checks`, which supplies the rule's name and description.
    checks: Sequence[Check | None]  # None for a device on which the rule was not checked.

    @property
    def differs(self) -> bool:
        return len({check and check.status for check in self.checks}) > 1


def shortened(result: Result) -> list[str]:
    """Returns the rules that passed, but in fewer rounds than they were meant to run."""
    passed = (check for check in result.checks if check.status == "pass")
    return [check.id for check in passed if check.detail.endswith("until the time limit")]


def compare_rules(results: Sequence[Result]) -> list[Rule]:
    """Lists the failed rules, then the rules on which the devices differ, then all others."""
    outcomes = [{check.id: check for check in result.checks} for result in results]
    every = {name: check for found in outcomes for name, check in found.items()}
    rules = [Rule(check, [found.get(name) for found in outcomes]) for name, check in every.items()]

    def order(rule: Rule) -> tuple[bool, bool, int]:
        urgency = min(BY_URGENCY.index(check.status) for check in rule.checks if check)
        return urgency > 0, not rule.differs, urgency

    return sorted(rules, key=order)
