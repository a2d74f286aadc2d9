"""The analysis behind `duel`."""
