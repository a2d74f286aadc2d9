"""Child processes that are read with a timeout and never outlive this process."""

import contextlib
import os
import select
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from streamgauge.errors import StreamgaugeError

Environment = tuple[tuple[str, str], ...]  # Variables to add to this process's environment.

_EXIT_TIMEOUT = 10.0  # seconds; destroying a GPU context can be slow
# The guard reads the child's process group, and kills that group when its input ends. The input
# ends when this process dies, even from SIGKILL.
_GUARD = 'read -r group && { read -r _; kill -s KILL -- "-$group"; }'


@dataclass(frozen=True, slots=True)
class Exit:
    """How a child process ended."""

    status: int  # Negative if a signal ended the process.
    stderr: str

    @property
    def last_line(self) -> str:
        return self.stderr.strip().rpartition("\n")[2].strip()[:500]

    def __str__(self) -> str:
        how = (
            f"crashed ({signal.strsignal(-self.status)})"
            if self.status < 0
            else f"exited with status {self.status}"
        )
        return f"{how}: {self.last_line}" if self.last_line else how

    def as_error(self, program: str) -> StreamgaugeError:
        """A usage error from one of streamgauge's own programs is passed on without a prefix."""
        source, _, message = self.last_line.partition(": ")
        if self.status == 2 and source.startswith("streamgauge-") and message:
            return StreamgaugeError(message)
        return StreamgaugeError(f"{program} {self}")


class Child:
    """Runs `command` in a new process group. `kill` ends the whole group."""

    def __init__(self, command: Sequence[str], environment: Environment = ()) -> None:
        self._unread = b""
        self._exit: Exit | None = None
        # With a pipe that nobody reads, a child that prints a lot would block.
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._guard.stdin
        guard_input = self._guard.stdin.fileno()
        try:
            self._process = subprocess.Popen(
                command,
                env=os.environ | dict(environment),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                start_new_session=True,
                # The child registers itself before exec, so that it never runs unguarded.
                preexec_fn=lambda: os.write(guard_input, b"%d\n" % os.getpid()),
            )
        except BaseException as error:
            self._guard.communicate()  # After a signal, the child may already be running.
            self._stderr.close()
            if isinstance(error, OSError):
                raise StreamgaugeError(f"cannot start {command[0]}: {error.strerror}") from None
            raise
        assert self._process.stdin
        assert self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout

    def send(self, line: str) -> None:
        with contextlib.suppress(BrokenPipeError):  # The next read reports how the child died.
            self._stdin.write(f"{line}\n".encode())

    def read_line(self, deadline: float) -> str:
        """Returns "" at the end of the output. Raises TimeoutError at the monotonic `deadline`."""
        while b"\n" not in self._unread:
            left = deadline - time.monotonic()
            if not select.select([self._stdout], [], [], max(left, 0))[0]:
                raise TimeoutError
            if not (chunk := self._stdout.read(1 << 16)):
                break
            self._unread += chunk
            if left < -1:  # While the child keeps printing, select() never times out.
                raise TimeoutError
        line, newline, self._unread = self._unread.partition(b"\n")
        return (line + newline).decode(errors="replace")

    def close_input(self) -> None:
        self._stdin.close()

    def finish(self) -> Exit:
        """Closes the child's input, waits for it to exit, and kills any process that remains."""
        try:
            self.close_input()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_TIMEOUT)
        finally:
            exited = self.kill()
        return exited

    def kill(self) -> Exit:
        if self._exit is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            with self._guard:
                self._guard.kill()
            try:
                status = self._process.wait(_EXIT_TIMEOUT)
            except subprocess.TimeoutExpired:  # It is stuck in a driver and cannot be killed.
                status = -signal.SIGKILL
            self._stderr.seek(max(self._stderr.seek(0, os.SEEK_END) - 65536, 0))
            self._exit = Exit(status, self._stderr.read().decode(errors="replace"))
            for file in (self._stdin, self._stdout, self._stderr):
                file.close()
        return self._exit


def capture(
    command: Sequence[str], timeout: float, environment: Environment = ()
) -> tuple[str, Exit]:
    """Runs `command` for at most `timeout` seconds. Returns its standard output and its exit."""
    deadline = time.monotonic() + timeout
    child = Child(command, environment)
    try:
        child.close_input()
        return "".join(iter(lambda: child.read_line(deadline), "")), child.finish()
    except TimeoutError:
        raise StreamgaugeError(f"{command[0]} hung: not finished after {timeout:.3g} s") from None
    finally:
        child.kill()


def replace_process(command: Sequence[str]) -> NoReturn:
    """Executes `command` in this process, so its output, signals and exit status are unchanged."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec inherits that.
        signal.signal(number, signal.SIG_DFL)
    os.execv(command[0], list(command))


def split_command(command: str) -> list[str]:
    """Splits a command as a shell would. `X=1 program` becomes `env X=1 program`."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise StreamgaugeError(f"cannot split the command {command!r}: {error}") from None
    if not words:
        raise StreamgaugeError("a command is empty; give a benchmark binary and its flags")
    name, equals, _ = words[0].partition("=")
    return ["env", *words] if equals and name.isidentifier() else words
