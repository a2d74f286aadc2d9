"""The one exception that reaches the user as a message."""


class StreamgaugeError(Exception):
    """Bad usage, bad input or a run that could not be completed: one line, exit status 2."""
