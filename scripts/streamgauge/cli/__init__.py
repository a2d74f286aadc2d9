"""The command line. A command imports what is slow to load only once it runs."""

import os
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from streamgauge.cli import (
    backfill,
    bisect,
    check,
    compare,
    devices,
    duel,
    fleet,
    report,
    run,
    track,
)
from streamgauge.errors import StreamgaugeError
from streamgauge.render.terminal import note
from streamgauge.version import VERSION


class Signalled(KeyboardInterrupt):
    """A request to stop. It unwinds as Ctrl-C does, so results are saved and children ended."""

    def __init__(self, number: int) -> None:
        self.number = number


class Commands(TyperGroup):
    """Turns each way in which a command can end early into an exit status."""

    def invoke(self, ctx: Any) -> None:
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes again at exit, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(128 + signal.SIGPIPE) from None
        except (StreamgaugeError, OSError) as error:
            note(f"streamgauge: {error}")
            raise typer.Exit(2) from None
        except KeyboardInterrupt as stop:
            note("streamgauge: interrupted")
            number = stop.number if isinstance(stop, Signalled) else signal.SIGINT
            raise typer.Exit(128 + number) from None


app = typer.Typer(
    cls=Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run.run)
app.command()(report.report)
app.command()(compare.compare)
app.command()(duel.duel)
app.command()(track.track)
app.command()(backfill.backfill)
app.command()(bisect.bisect)
app.command()(fleet.fleet)
app.command()(check.check)
app.command()(devices.devices)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"streamgauge {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """What GPU streams and events cost, whether they behave, and whether that changed."""


def _unwind(number: int, _frame: object) -> None:
    raise Signalled(number)


def main() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:  # nohup stays in force
            signal.signal(number, _unwind)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app(prog_name="streamgauge")
