"""The analysis behind `fleet`."""
