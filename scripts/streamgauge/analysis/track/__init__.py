"""The analysis behind `track`."""
