"""Statistical methods that the commands share."""
