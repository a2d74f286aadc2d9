"""The output of `bisect`."""
