"""Turns the results of an analysis into output for people and programs.

Each command builds one `Document`, and the writers in `formats/` turn it into text. This package
computes no statistics.
"""
