"""The release. A bundle runs this package from source, where no metadata could tell it."""

VERSION = "0.1.0"
