"""The exception that the command line reports as a message instead of a traceback."""


class StreamgaugeError(Exception):
    """Invalid usage, invalid input or an incomplete run. Printed on one line; exit status 2."""
