"""What GPU streams and events cost, whether they behave, and whether that changed."""
