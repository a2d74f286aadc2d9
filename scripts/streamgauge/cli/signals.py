"""Handles stop signals like Ctrl-C, so that results are saved and child processes are ended."""

import contextlib
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator

_GRACE_SECONDS = 3.0  # Further signals are ignored for this long, so that the clean-up can finish.


class Signalled(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


@contextlib.contextmanager
def signals_as_exceptions() -> Iterator[None]:
    """Makes SIGINT, SIGTERM and SIGHUP raise Signalled, unless they are ignored, as by nohup."""
    last, received = -math.inf, 0
    repeats: list[threading.Timer] = []

    def handle(number: int, _frame: object) -> None:
        nonlocal last, received
        if time.monotonic() - last > _GRACE_SECONDS:
            last, received = time.monotonic(), number
            raise Signalled(number)

    def repeat_if_dropped(dropped: "sys.UnraisableHookArgs") -> None:
        """Python discards an exception raised inside a finalizer, so send the signal again."""
        nonlocal last
        if isinstance(dropped.exc_value, Signalled):
            last = -math.inf
            repeats.append(threading.Timer(0.05, os.kill, (os.getpid(), received)))
            repeats[-1].start()
        else:
            hook(dropped)

    hook, sys.unraisablehook = sys.unraisablehook, repeat_if_dropped
    before = {
        number: signal.signal(number, handle)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler)
    }
    try:
        yield
    finally:
        for repeat in repeats:
            repeat.cancel()
        sys.unraisablehook = hook
        for number, handler in before.items():
            signal.signal(number, handler)
        if received:  # An extension module that is loading turns the exception into ImportError.
            raise Signalled(received)
