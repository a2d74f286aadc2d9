"""The command line. Commands import slow modules only when they run, to keep --help fast."""

import codecs
import contextlib
import errno
import os
import signal
import sys
import textwrap
import traceback
from collections.abc import Iterator
from pathlib import Path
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
    trace,
    track,
)
from streamgauge.cli.help import PlainHelp
from streamgauge.cli.signals import Signalled, signals_as_exceptions
from streamgauge.errors import StreamgaugeError
from streamgauge.render.terminal import note
from streamgauge.version import VERSION

EXAMPLE = "streamgauge run --quick"


@contextlib.contextmanager
def _exit_on_error() -> Iterator[None]:
    """Turns an error or an interruption into a one-line message and an exit status."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        raise typer.Exit(128 + signal.SIGPIPE) from None
    except StreamgaugeError as error:
        note(f"streamgauge: {error}")
        raise typer.Exit(2) from None
    except OSError as error:
        # Errors from writing files carry a file name, so one without it is from standard output.
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not error.filename
        note(f"streamgauge: {f'cannot write the output: {error.strerror}' if full else error}")
        raise typer.Exit(2) from None
    except KeyboardInterrupt as stop:
        note("streamgauge: interrupted")
        number = stop.number if isinstance(stop, Signalled) else signal.SIGINT
        raise typer.Exit(128 + number) from None


class Commands(TyperGroup):
    def make_context(self, *arguments: Any, **options: Any) -> Any:
        with _exit_on_error():  # --help and --version print their output during this call.
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: Any) -> None:
        with _exit_on_error(), signals_as_exceptions():
            super().invoke(ctx)


def _epilog(example: str) -> str:
    """Formats an example. The backspace character stops Click from rewrapping the lines."""
    return "\b\nExample:\n" + textwrap.indent(example, "  ")


app = typer.Typer(
    cls=Commands,
    epilog=_epilog(EXAMPLE),
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# Each module defines a function with the module's name, and an EXAMPLE that ends its --help.
for _module in (run, report, compare, duel, track, backfill, bisect, fleet, trace, check, devices):
    _command = getattr(_module, _module.__name__.rpartition(".")[2])
    app.command(cls=PlainHelp, epilog=_epilog(_module.EXAMPLE))(_command)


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
    """Measure what GPU streams and events cost, check their behaviour, and find regressions."""


def _unencodable(error: UnicodeError) -> tuple[str | bytes, int]:
    """Writes a path as its original bytes, and any other unencodable text as an escape."""
    assert isinstance(error, UnicodeEncodeError)
    try:
        return codecs.lookup_error("surrogateescape")(error)
    except UnicodeError:
        return codecs.backslashreplace_errors(error)


def main() -> None:
    # Python sets a closed standard stream to None, and the next open file would get its descriptor.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)
    codecs.register_error("unencodable", _unencodable)
    sys.stdout.reconfigure(errors="unencodable")  # type: ignore[union-attr]
    try:
        app(prog_name="streamgauge")
    except Exception:  # Python would exit with 1, which means a regression or a failed rule here.
        with contextlib.suppress(OSError):
            traceback.print_exc()
        sys.exit(2)
    finally:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError):  # Otherwise Python flushes again and exits with 120.
                stream.close()
