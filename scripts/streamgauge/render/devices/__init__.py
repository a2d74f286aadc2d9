"""The output of `devices`."""
