"""The version is a constant because a bundle runs from source, without package metadata."""

VERSION = "0.1.0"
