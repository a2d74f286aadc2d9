"""The analysis behind `bisect`."""
