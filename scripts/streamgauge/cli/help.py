"""Writes --help without the parser's notation, and without breaking words at their hyphens."""

import inspect
import re
from enum import Enum
from typing import Any

from typer.core import TyperCommand

from streamgauge.render.terminal import wrap

_LONGEST_NAME = 24


class PlainHelp(TyperCommand):
    """The methods take Click's context and formatter, whose types Typer does not export."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_name(each, ctx) for each in self._parameters(ctx, "argument"))]

    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        for paragraph in inspect.cleandoc(self.help or "").split("\n\n"):
            formatter.write_paragraph()
            formatter.write("".join(f"  {line}\n" for line in wrap(paragraph, formatter.width - 2)))

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for kind in "argument", "option":
            if rows := [(_name(each, ctx), _help(each)) for each in self._parameters(ctx, kind)]:
                with formatter.section(f"{kind.capitalize()}s"):
                    formatter.write(_columns(rows, formatter.width))

    def _parameters(self, ctx: Any, kind: str) -> list[Any]:
        return [each for each in self.get_params(ctx) if each.param_type_name == kind]


def _columns(rows: list[tuple[str, str]], width: int) -> str:
    """Sets each text beside its name, or below a long one."""
    indent = min(max(len(name) for name, _ in rows), _LONGEST_NAME) + 4
    lines = []
    for name, text in rows:
        own = [" " * indent + line for line in wrap(text, width - indent)]
        if len(name) <= _LONGEST_NAME:
            lines += [f"  {name}".ljust(indent) + own[0].lstrip(), *own[1:]]
        else:
            lines += [f"  {name}", *own]
    return "".join(f"{line}\n" for line in lines)


def _name(parameter: Any, ctx: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar or parameter.name.upper())
    return re.sub("[<>]", "", parameter.get_help_record(ctx)[0])  # Such as "--format <text|json>".


def _help(parameter: Any) -> str:
    default = parameter.default
    if parameter.required or not default:
        return str(parameter.help)
    value = default.value if isinstance(default, Enum) else default
    return f"{parameter.help} Default: {f'{value:g}' if isinstance(value, float) else value}."
