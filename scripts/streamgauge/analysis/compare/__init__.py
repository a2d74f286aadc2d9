"""The analysis behind `compare`. `duel` and `bisect` use its verdicts too."""
