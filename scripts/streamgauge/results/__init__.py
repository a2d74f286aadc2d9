"""Result files: the in-memory model, and reading and writing it."""
