"""The report that `run` and `report` write."""
