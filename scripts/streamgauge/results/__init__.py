"""Result files: the in-memory model, one reader for each format, and the writer."""
