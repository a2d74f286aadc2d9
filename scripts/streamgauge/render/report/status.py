"""Says whether a device is healthy, and what it was compared with."""

from collections.abc import Sequence

from streamgauge.analysis.report.health import Health, Kind, Outcome
from streamgauge.analysis.report.key_costs import KEY_CASES
from streamgauge.analysis.report.speed import (
    BASELINE_LIMIT,
    OTHER_MACHINE_LIMIT,
    SINGLE_PROCESS_LIMIT,
    Speed,
)
from streamgauge.render.numbers import count, number, short_list
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.findings import ratio_range
from streamgauge.render.table import Tone
from streamgauge.results.model import Result

TONES: dict[Outcome, Tone] = {"problem": "bad", "cannot tell": "warn", "no problem": "good"}
_OPENINGS: dict[Outcome, str] = {
    "problem": "Problem on",
    "cannot tell": "No verdict on",
    "no problem": "No problem found on",
}


def outcome(shown: Sequence[MeasuredDevice]) -> Outcome:
    """Returns the worst outcome of any device."""
    return next(each for each in TONES if any(s.health.outcome == each for s in shown))


def tone(shown: Sequence[MeasuredDevice]) -> Tone:
    """A report that had nothing to judge and found nothing is neither good news nor bad."""
    worst = outcome(shown)
    is_neutral = worst == "cannot tell" and not any(device.health.findings for device in shown)
    return "muted" if is_neutral else TONES[worst]


def headline(shown: Sequence[MeasuredDevice]) -> str:
    worst = outcome(shown)
    if len(shown) == 1:
        speed = shown[0].health.speed
        if speed.is_own_reference and speed.kind == "published" and tone(shown) == "muted":
            return f"This is the reference run for {_name(shown[0])}"
        return f"{_OPENINGS[worst]} {_name(shown[0])}: {reasons(shown[0])}"
    labels = [device.label for device in shown if device.health.outcome == worst]
    if len(labels) == len(shown):
        return f"{_OPENINGS[worst]} {'both' if len(shown) == 2 else f'all {len(shown)}'} devices"
    return f"{_OPENINGS[worst]} {len(labels)} of {len(shown)} devices: {short_list(labels)}"


def reasons(device: MeasuredDevice) -> str:
    """Says in a few clauses what the outcome rests on."""
    health = device.health
    clauses = [
        "the run is incomplete" * bool(health.of_kind("incomplete")),
        _counted(health, "rule_failed", "rule", "failed"),
        _counted(health, "case_failed", "case", "failed"),
        _slower(health.speed),
    ]
    if health.outcome != "problem":
        clauses = [
            "the measurement was distorted" * bool(health.of_kind("distorted")),
            "the baseline is unfit" * bool(health.of_kind("unfit_baseline")),
            _speed(health),
            _rules(device),
        ]
    return "; ".join(filter(None, clauses))


def reference(device: MeasuredDevice) -> str:
    """Describes the reference, and how large a slowdown it can show."""
    speed = device.health.speed
    wide = f"only a time above {_times(OTHER_MACHINE_LIMIT)}"
    if not speed.costs:
        return ""
    match speed.kind:
        case "published":
            return (
                "The reference is the range of published measurements of five NVIDIA GPUs. "
                f"Their methods differ, so {wide} the highest is flagged."
            )
        case "built_in":
            (run,) = speed.runs
            machine = "virtual machine" if run.context.is_virtual else "machine"
            return (
                f"The reference is our run ({_origin(run)}). It has {_processes(speed.runs)} on "
                f"one {machine}, so {wide} its value is flagged."
            )
    return _baseline(device, speed)


def coverage(device: MeasuredDevice) -> str:
    judged, measured = len(device.health.speed.costs), len(device.times)
    is_partial = 0 < judged < measured
    return f"The reference covers {judged:,} of the {measured:,} measured cases." * is_partial


def next_step(device: MeasuredDevice) -> str:
    match device.health.speed.kind:
        case "baseline":
            return ""
        case "none":
            return "To judge the speed, pass a known-good run of the same kind to --baseline."
    return "For a closer check, pass a known-good run to --baseline."


def _baseline(device: MeasuredDevice, speed: Speed) -> str:
    run, limits = speed.runs[0], {cost.limit for cost in speed.costs.values()}
    text = f"The reference is your baseline ({_origin(run)}), with {_processes(speed.runs)}."
    if run.context.cpu_model not in ("", device.result.context.cpu_model, run.context.device_name):
        text += f" It was measured with another CPU: {run.context.cpu_model}."
    if BASELINE_LIMIT in limits:
        text += (
            f" A time above {_times(BASELINE_LIMIT)} its value is flagged if a 99% confidence "
            "interval confirms a slowdown."
        )
    if SINGLE_PROCESS_LIMIT in limits:
        text += (
            f" Where either run has a single process, only a time above "
            f"{_times(SINGLE_PROCESS_LIMIT)} the reference is flagged."
        )
    return text


def _name(device: MeasuredDevice) -> str:
    context = device.result.context
    return context.device_name if context.device_name and not context.on_cpu else device.label


def _slower(speed: Speed) -> str:
    if not (slower := speed.having("slower")):
        return ""
    verb = "takes" if len(slower) == 1 else "take"
    cases = f"{len(slower):,} of {count(len(speed.costs), 'case')}"
    return f"{cases} {verb} {ratio_range(slower)} as long as the reference"


def _speed(health: Health) -> str:
    speed = health.speed
    if speed.is_own_reference:
        return "this run is its own reference"
    if not speed.costs and not speed.not_compared:
        if speed.kind != "baseline":
            return "there is no reference for its speed"
        return f"the baseline has {'none of its cases' if speed.runs else 'no run of its back end'}"
    if lost := KEY_CASES & speed.not_compared.keys():
        return f"{count(len(lost), 'key cost')} could not be compared with the reference"
    if unconfirmed := speed.having("unconfirmed"):
        cases = count(len(unconfirmed), "case")
        verb = "takes" if len(unconfirmed) == 1 else "take"
        slowdown = f"{cases} {verb} {ratio_range(unconfirmed)} as long as the reference"
        return f"{slowdown}, but the runs cannot confirm it"
    if not (within := speed.having("within")):
        return "no case could be judged"
    limit = _times(max(cost.limit for cost in within))
    text = f"{_are(len(within), 'case')} below {limit} the reference"
    if open_cases := len(speed.costs) - len(within) + len(speed.not_compared):
        text += f", and {open_cases:,} could not be judged"
    return text


def _rules(device: MeasuredDevice) -> str:
    if inconclusive := device.health.of_kind("rule_inconclusive"):
        return f"{_are(len(inconclusive), 'rule')} inconclusive"
    if passed := sum(check.status == "pass" for check in device.result.checks):
        return f"{count(passed, 'rule')} passed"
    return "no rule was checked" if device.result.context.device else ""


def _counted(health: Health, kind: Kind, noun: str, verb: str) -> str:
    found = health.of_kind(kind)
    return f"{count(len(found), noun)} {verb}" if found else ""


def _are(n: int, noun: str) -> str:
    return f"{count(n, noun)} {'is' if n == 1 else 'are'}"


def _times(limit: float) -> str:
    return f"{number(limit, trim=True)}\N{MULTIPLICATION SIGN}"


def _origin(run: Result) -> str:
    context = run.context
    driver = context.driver_version and f"driver {context.driver_version}"
    date = f"{context.date:%Y-%m-%d}" if context.date else ""
    return ", ".join(filter(None, [context.device_name, driver, date])) or run.source


def _processes(runs: Sequence[Result]) -> str:
    most = (
        max((len(case.samples) for case in run.cases.values()), default=0)
        if run.sample_is_process
        else 1
        for run in runs
    )
    return count(sum(most), "process")
