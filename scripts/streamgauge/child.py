"""A child process that is read with a time limit and never outlives us."""

import contextlib
import ctypes
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass

from streamgauge.errors import StreamgaugeError

Environment = tuple[tuple[str, str], ...]  # variables that are set on top of ours

_prctl = ctypes.CDLL(None).prctl
_PR_SET_PDEATHSIG = 1
_EXIT_LIMIT = 10.0  # seconds; a GPU context takes a while to come down
# Waits for the end of its input, which comes when we die, and then kills the group.
_GUARD = 'read -r _; kill -s KILL -- "-$0"'


@dataclass(frozen=True, slots=True)
class Ending:
    """How a child ended."""

    status: int  # negative for a signal
    stderr: str

    @property
    def last_words(self) -> str:
        return self.stderr.strip().rpartition("\n")[2].strip()[:500]

    def __str__(self) -> str:
        how = (
            f"crashed ({signal.strsignal(-self.status)})"
            if self.status < 0
            else f"exited with status {self.status}"
        )
        return f"{how}: {self.last_words}" if self.last_words else how

    def as_error(self, program: str) -> StreamgaugeError:
        """Our programs refuse with one line of their own, which needs no introduction."""
        speaker, _, message = self.last_words.partition(": ")
        if self.status == 2 and speaker.startswith("streamgauge-") and message:
            return StreamgaugeError(message)
        return StreamgaugeError(f"{program} {self}")


class Child:
    """Runs `command` in a process group of its own, which `kill` ends as a whole."""

    def __init__(self, command: Sequence[str], environment: Environment = ()) -> None:
        self._unread = b""
        self._ending: Ending | None = None
        # A file, because a pipe that nobody drains would stall a talkative child.
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                command,
                env=os.environ | dict(environment),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                start_new_session=True,
                # For a SIGKILL that reaches us before the guard stands.
                preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL)),
            )
        except OSError as error:
            self._stderr.close()
            raise StreamgaugeError(f"cannot start {command[0]}: {error.strerror}") from None
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, str(self._process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout

    def send(self, line: str) -> None:
        with contextlib.suppress(BrokenPipeError):  # the next read tells how it died
            self._stdin.write(f"{line}\n".encode())

    def read_line(self, deadline: float) -> str:
        """The next line, or "" after the last. Raises TimeoutError at the monotonic `deadline`."""
        while b"\n" not in self._unread:
            left = deadline - time.monotonic()
            if not select.select([self._stdout], [], [], max(left, 0))[0]:
                raise TimeoutError
            if not (chunk := self._stdout.read(1 << 16)):
                break
            self._unread += chunk
            if left < -1:  # it talks without end
                raise TimeoutError
        line, newline, self._unread = self._unread.partition(b"\n")
        return (line + newline).decode(errors="replace")

    def close_input(self) -> None:
        self._stdin.close()

    def finish(self) -> Ending:
        """Lets it exit by itself at the end of its input, and kills whatever then remains."""
        try:
            self.close_input()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_LIMIT)
        finally:
            ending = self.kill()
        return ending

    def kill(self) -> Ending:
        if self._ending is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            with self._guard:
                self._guard.kill()
            try:
                status = self._process.wait(_EXIT_LIMIT)
            except subprocess.TimeoutExpired:  # stuck inside a driver, where no signal reaches
                status = -signal.SIGKILL
            self._stderr.seek(max(self._stderr.seek(0, os.SEEK_END) - 65536, 0))
            self._ending = Ending(status, self._stderr.read().decode(errors="replace"))
            for file in (self._stdin, self._stdout, self._stderr):
                file.close()
        return self._ending


def capture(
    command: Sequence[str], limit: float, environment: Environment = ()
) -> tuple[str, Ending]:
    """Runs `command` to its end, within `limit` seconds; gives its standard output too."""
    deadline = time.monotonic() + limit
    child = Child(command, environment)
    try:
        child.close_input()
        return "".join(iter(lambda: child.read_line(deadline), "")), child.finish()
    except TimeoutError:
        raise StreamgaugeError(f"{command[0]} hung: not finished after {limit:.3g} s") from None
    finally:
        child.kill()
