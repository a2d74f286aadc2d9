"""The analysis behind the plots of `streamgauge.memory`."""
