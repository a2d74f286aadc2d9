"""The output of `compare` and `duel`."""
