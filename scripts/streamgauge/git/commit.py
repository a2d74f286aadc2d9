"""A Git commit."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    date: str  # The committer date, in ISO 8601.
    subject: str

    def __str__(self) -> str:
        return f"{self.sha[:10]} {self.subject[:72]}".rstrip()
