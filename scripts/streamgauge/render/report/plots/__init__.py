"""The kinds of plot that a family can use. Importing any of them loads Matplotlib."""
