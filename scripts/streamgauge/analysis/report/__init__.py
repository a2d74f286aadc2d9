"""The analysis behind the report that `run` and `report` write."""
