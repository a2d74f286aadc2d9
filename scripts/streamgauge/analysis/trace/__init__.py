"""Finds what streams, events and synchronization cost in a profiler trace."""
