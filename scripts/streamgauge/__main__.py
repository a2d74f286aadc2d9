"""`python -m streamgauge`, which is how a bundle starts the command line."""

from streamgauge.cli import main

main()
