"""Child processes that are read with a timeout and never outlive this process."""

import contextlib
import math
import os
import secrets
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from streamgauge.errors import StreamgaugeError

Environment = tuple[tuple[str, str], ...]  # Variables to add to this process's environment.

_EXIT_TIMEOUT = 10.0  # seconds; destroying a GPU context can be slow
_LATE_OUTPUT = 1.0  # seconds after a child's exit in which a helper, such as tee, may still print
_MAX_OUTPUT = 32 << 20  # bytes
_STDERR_TAIL = 64 << 10  # bytes
# The guard reads the child's process group. When its input ends, it kills that group and every
# process with the marker $0. The input ends when this process dies, even from SIGKILL.
_GUARD = """read -r group && { read -r _; kill -s KILL -- "-$group"
kill -s KILL $(grep -lsF "$0" /proc/[0-9]*/environ | cut -d/ -f3); }"""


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
    """Runs `command`. `kill` ends it and every process that it started.

    Those are the members of its process group, and the daemons that left the group. A daemon is
    recognized by a marker in the environment that it inherited.
    """

    def __init__(
        self, command: Sequence[str], environment: Environment = (), *, discard_output: bool = False
    ) -> None:
        self._unread, self._stderr_tail = bytearray(), bytearray()
        self._exit: Exit | None = None
        self._started, self._ended = time.monotonic(), math.inf
        self._is_output_over = False
        self._marker = f"STREAMGAUGE_CHILD_{secrets.token_hex(8)}"
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, self._marker],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._guard.stdin
        guard_input = self._guard.stdin.fileno()
        try:
            self._older_processes = _process_ids()
            self._process = subprocess.Popen(
                command,
                env=os.environ | dict(environment) | {self._marker: "1"},
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL if discard_output else subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                # The child registers itself before exec, so that it never runs unguarded.
                preexec_fn=lambda: os.write(guard_input, b"%d\n" % os.getpid()),
            )
        except BaseException as error:
            self._guard.communicate()  # After a signal, the child may already be running.
            if isinstance(error, OSError):
                raise StreamgaugeError(f"cannot start {command[0]}: {error.strerror}") from None
            raise
        assert self._process.stdin
        assert self._process.stderr
        self._stdin, self._stderr = self._process.stdin, self._process.stderr
        self._stdout = self._process.stdout
        self._pipes = [pipe for pipe in (self._stdout, self._stderr) if pipe]  # Not yet ended.

    def send(self, line: str) -> None:
        with contextlib.suppress(BrokenPipeError):  # The next read reports how the child died.
            self._stdin.write(f"{line}\n".encode())

    def read_line(self, deadline: float) -> str:
        """Returns "" at the end of the output. Raises TimeoutError at the monotonic `deadline`.

        A line that is longer than the output limit is returned in parts.
        """
        while b"\n" not in self._unread and len(self._unread) <= _MAX_OUTPUT:
            if not self._read_output(deadline):
                break
        length = self._unread.find(b"\n") + 1 or len(self._unread)
        line = self._unread[:length].decode(errors="replace")
        del self._unread[:length]
        return line

    def read_until_exit(self, deadline: float) -> str:
        """Closes the child's input. Raises TimeoutError, or BufferError for too much output."""
        self._stdin.close()
        while self._read_output(deadline):
            if len(self._unread) > _MAX_OUTPUT:
                raise BufferError
        self._wait(deadline)
        return self._unread.decode(errors="replace")

    def finish(self) -> Exit:
        """Closes the child's input, waits for it to exit, and kills any process that remains."""
        try:
            self._stdin.close()
            with contextlib.suppress(TimeoutError):
                self._wait(time.monotonic() + _EXIT_TIMEOUT)
        finally:
            exited = self.kill()
        return exited

    def kill(self) -> Exit:
        if self._exit is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            _kill_marked(self._marker, self._older_processes | {self._process.pid})
            with self._guard:
                self._guard.kill()
            try:
                status = self._process.wait(_EXIT_TIMEOUT)
            except subprocess.TimeoutExpired:  # It is stuck in a driver and cannot be killed.
                status = -signal.SIGKILL
            self._read_pipes(0)
            self._pipes.clear()
            self._exit = Exit(status, self._stderr_tail.decode(errors="replace"))
            for pipe in filter(None, (self._stdin, self._stdout, self._stderr)):
                pipe.close()
        return self._exit

    def _read_output(self, deadline: float) -> bool:
        """Waits briefly for more output. Returns False if there will be none."""
        if self._stdout not in self._pipes or self._is_output_over:
            return False
        self._is_output_over = time.monotonic() > self._ended + _LATE_OUTPUT
        self._poll(0 if self._is_output_over else deadline)
        return True

    def _wait(self, deadline: float) -> None:
        """Waits for the exit, and discards further output so that the child cannot block."""
        kept = len(self._unread)
        while self._pipes and self._ended == math.inf:
            self._poll(deadline)
            del self._unread[kept:]
        try:
            self._process.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            raise TimeoutError from None

    def _poll(self, deadline: float) -> None:
        """Looks for the exit too, because a helper of the child may keep the pipes open."""
        now = time.monotonic()
        # Waking up often could disturb a measurement, so the interval grows with the child's age.
        interval = min(0.01 + (now - self._started) / 2, 1.0)
        received = self._read_pipes(max(min(interval, deadline - now), 0))
        if self._process.poll() is not None:
            self._ended = min(self._ended, time.monotonic())
        # An answer may be waiting after this process was suspended, but a flood must also end.
        elif now > deadline + (1 if received else 0):
            raise TimeoutError

    def _read_pipes(self, timeout: float) -> bool:
        with selectors.PollSelector() as selector:  # select() rejects descriptors above 1023.
            for pipe in self._pipes:
                selector.register(pipe, selectors.EVENT_READ, pipe)
            ready = [key.data for key, _ in selector.select(timeout)]
        for pipe in ready:
            if not (chunk := pipe.read(1 << 16)):
                self._pipes.remove(pipe)
            (self._unread if pipe is self._stdout else self._stderr_tail).extend(chunk)
        del self._stderr_tail[:-_STDERR_TAIL]
        return bool(ready)


def _process_ids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}  # noqa: PTH208


def _kill_marked(marker: str, skipped: set[int]) -> None:
    """Kills each process that has `marker` in its environment, until none has started another."""
    found = True
    while found:
        found, candidates = False, _process_ids() - skipped
        skipped = skipped | candidates
        for pid in candidates:
            with contextlib.suppress(OSError):  # It has ended, or it belongs to another user.
                if marker.encode() in Path(f"/proc/{pid}/environ").read_bytes():
                    os.kill(pid, signal.SIGKILL)
                    found = True


def capture(
    command: Sequence[str],
    timeout: float,
    environment: Environment = (),
    *,
    discard_output: bool = False,
    label: str = "",
) -> tuple[str, Exit]:
    """Runs `command` for at most `timeout` seconds. Returns its standard output and its exit.

    With `discard_output`, the program may print any amount, and its helpers are not waited for.
    An error message calls the program `label`, or else by the first word of the command.
    """
    deadline, label = time.monotonic() + timeout, label or command[0]
    child = Child(command, environment, discard_output=discard_output)
    try:
        return child.read_until_exit(deadline), child.kill()
    except TimeoutError:
        raise StreamgaugeError(f"{label} hung: not finished after {timeout:.3g} s") from None
    except BufferError:
        raise StreamgaugeError(
            f"{label} printed more than {_MAX_OUTPUT >> 20} MiB; "
            "make it print less to standard output"
        ) from None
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
