"""The plotting code that all commands share."""
