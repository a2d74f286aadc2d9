"""Reads Git repositories, and checks out and builds their commits."""
