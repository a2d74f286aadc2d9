"""Pure functions from results to conclusions. Nothing here reads, runs or draws."""
