"""Formats numbers for people, with three significant digits and a suitable unit."""

import math
import re
from collections.abc import Sequence

UNKNOWN = "n/a"
GLUE = "\N{NO-BREAK SPACE}"
_UNITS = (("s", 1e9), ("ms", 1e6), ("µs", 1e3))


def number(value: float | None, *, signed: bool = False, trim: bool = False) -> str:
    """For example, "1.20" or "12,300". `trim` drops trailing zeros, which suits exact values."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    if value == 0:
        return "0"
    sign = "+" if signed else ""
    if not 1e-4 <= abs(value) < 1e9:
        return f"{value:{sign}.3g}"
    rounded = _rounded(value)
    decimals = max(2 - math.floor(math.log10(abs(rounded))), 0)
    text = f"{rounded:{sign},.{decimals}f}"
    return text.rstrip("0").rstrip(".") if trim and decimals else text


def duration(ns: float | None, *, signed: bool = False, trim: bool = False) -> str:
    """For example, "1.20 ns", "43.0 µs" or "2.50 s"."""
    if ns is None or not math.isfinite(ns):
        return UNKNOWN
    unit, scale = next((pair for pair in _UNITS if abs(_rounded(ns)) >= pair[1]), ("ns", 1.0))
    return f"{number(ns / scale, signed=signed, trim=trim)} {unit}"


def quantity(value: float | None, unit: str, *, signed: bool = False, trim: bool = False) -> str:
    """Formats a value with its unit. A whole number is shown exactly, without decimals."""
    if unit == "ns":
        return duration(value, signed=signed, trim=trim)
    if unit == "bytes/s" and value is not None and abs(_rounded(value)) < 1e18:
        power = int(math.log10(max(abs(_rounded(value)), 1))) // 3
        prefix = ("", *"kMGTP")[power]
        return f"{number(value / 1000**power, signed=signed, trim=trim)} {prefix}B/s"
    if value and unit.endswith("/s") and 1e6 <= abs(_rounded(value)) < 1e15:
        power = int(math.log10(abs(_rounded(value)))) // 3
        scaled = number(value / 1000**power, signed=signed, trim=trim)
        return f"{scaled}{'MGT'[power - 2]} {unit}"
    if value and 1e-4 < abs(value) < 1e9 and math.isclose(value, round(value)):
        return f"{value:{'+' * signed},.0f} {unit}".rstrip()
    return f"{number(value, signed=signed, trim=trim)} {unit}".rstrip()


def percent(fraction: float | None, *, signed: bool = False) -> str:
    """Formats 0.052 as "5.2%", and 0.31 as "31%"."""
    if fraction is None or not math.isfinite(fraction):
        return UNKNOWN
    decimals = 1 if abs(fraction) < 0.0995 else 0
    return f"{round(100 * fraction, decimals) + 0.0:{'+' if signed else ''},.{decimals}f}%"


def upper_bound(fraction: float) -> str:
    """Formats a percentage, rounded up so that it remains a bound."""
    scale = 1000 if fraction < 0.099 else 100
    return percent(math.ceil(round(fraction * scale, 6)) / scale)


def ratio(value: float | None) -> str:
    """Formats a ratio with a multiplication sign after it."""
    text = number(value)
    return text if text == UNKNOWN else text + "\N{MULTIPLICATION SIGN}"


def precise_ratio(value: float | None) -> str:
    """Uses three decimals near 1, which shows on which side of the margin a value lies."""
    return f"{value:.3f}" if value is not None and 0.1 <= value < 10 else number(value)


def round_step(least: float) -> float:
    """Returns `least` rounded up to 1, 2 or 5 times a power of ten, for the ticks of an axis."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(f * power for f in (1, 2, 5, 10) if f * power >= least)


def count(n: int, noun: str) -> str:
    """For example, "1 case", "2 cases" or "3 processes"."""
    return f"{n:,} {noun}" + ("" if n == 1 else "es" if noun.endswith("s") else "s")


def short_list(names: Sequence[str]) -> str:
    """Lists up to four names. A longer list becomes "a, b, c and 7 more"."""
    if len(names) <= 4:
        return ", ".join(names)
    return f"{', '.join(names[:3])} and {len(names) - 3} more"


def glued(text: str) -> str:
    """Puts a no-break space between each time and its unit."""
    return re.sub(r"(?<=\d) (?=[nµm]?s\b)", GLUE, text)


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
