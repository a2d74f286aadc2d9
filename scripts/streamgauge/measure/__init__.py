"""Runs benchmark binaries and collects what they report."""
