"""The command line. A command imports what is slow to load only once it runs."""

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
    track,
)
from streamgauge.cli.signals import Signalled, unwinding
from streamgauge.errors import StreamgaugeError
from streamgauge.render.terminal import note
from streamgauge.version import VERSION

EXAMPLE = "streamgauge run --quick"


@contextlib.contextmanager
def _endings() -> Iterator[None]:
    """Turns each way in which a command can end early into one line and an exit status."""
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
        # Every file that we write names itself, so one without a name is standard output.
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not error.filename
        note(f"streamgauge: {f'cannot write the output: {error.strerror}' if full else error}")
        raise typer.Exit(2) from None
    except KeyboardInterrupt as stop:
        note("streamgauge: interrupted")
        number = stop.number if isinstance(stop, Signalled) else signal.SIGINT
        raise typer.Exit(128 + number) from None


class Commands(TyperGroup):
    def make_context(self, *arguments: Any, **options: Any) -> Any:
        with _endings():  # --help and --version print from here
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: Any) -> None:
        with _endings(), unwinding():
            super().invoke(ctx)


def _epilog(example: str) -> str:
    """Formats an example. The backspace character stops Click from rewrapping the lines."""
    return example and "\b\nExample:\n" + textwrap.indent(example, "  ")


app = typer.Typer(
    cls=Commands,
    epilog=_epilog(EXAMPLE),
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# Each module defines a function with the module's name, and an EXAMPLE that ends its --help.
for _module in (run, report, compare, duel, track, backfill, bisect, fleet, check, devices):
    _command = getattr(_module, _module.__name__.rpartition(".")[2])
    app.command(epilog=_epilog(getattr(_module, "EXAMPLE", "")))(_command)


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


def _unencodable(error: UnicodeError) -> tuple[str | bytes, int]:
    """A path goes out as the bytes that it came in as, and anything else as an escape."""
    assert isinstance(error, UnicodeEncodeError)
    try:
        return codecs.lookup_error("surrogateescape")(error)
    except UnicodeError:
        return codecs.backslashreplace_errors(error)


def main() -> None:
    # A stream that was closed is None to Python, and its number would go to the next file opened.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)
    codecs.register_error("unencodable", _unencodable)
    sys.stdout.reconfigure(errors="unencodable")  # type: ignore[union-attr]
    try:
        app(prog_name="streamgauge")
    except Exception:  # Python would exit with 1, which here means a finding
        with contextlib.suppress(OSError):
            traceback.print_exc()
        sys.exit(2)
    finally:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError):  # or Python would flush again, and exit with 120
                stream.close()
