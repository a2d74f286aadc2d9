"""What the commands that read a whole folder share: its argument, and their ending."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Protocol, TypeVar

import typer

from streamgauge.cli.judging import Format
from streamgauge.render.terminal import note

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="Result files, in it or below it.")]


class Findings(Protocol):
    @property
    def warnings(self) -> Sequence[str]: ...
    @property
    def regressions(self) -> list[str]: ...


Shown = TypeVar("Shown", bound=Findings, contravariant=True)


class Renderer(Protocol[Shown]):
    def print_text(self, found: Shown, /) -> None: ...
    def as_markdown(self, found: Shown, /) -> str: ...
    def as_csv(self, found: Shown, /) -> str: ...
    def as_json(self, found: Shown, /) -> str: ...
    def write_report(self, found: Shown, folder: Path, /) -> Path: ...


def conclude(
    found: Shown, render: Renderer[Shown], form: Format, output: Path | None, gate: bool
) -> None:
    for warning in found.warnings:
        note(f"warning: {warning}")
    index = render.write_report(found, output) if output else None
    if form is Format.text:
        render.print_text(found)
    else:
        texts = {"markdown": render.as_markdown, "csv": render.as_csv, "json": render.as_json}
        print(texts[form.value](found), end="")
    if index:
        note(str(index))
    if gate and (failures := found.regressions):
        note(f"failed: {'; '.join(failures[:5])}" + "; and more" * (len(failures) > 5))
        raise typer.Exit(1)
