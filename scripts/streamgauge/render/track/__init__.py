"""The output of `track`."""
