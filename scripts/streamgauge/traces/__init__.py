"""Profiler traces: the in-memory model, and one reader for each profiler."""
