"""The output of `fleet`."""
