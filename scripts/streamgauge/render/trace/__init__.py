"""The output of `trace`."""
