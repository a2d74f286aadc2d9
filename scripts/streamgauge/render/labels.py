"""Labels that the output of several commands shares."""

# Marks every measurement from a CPU back end, so that nobody mistakes it for a GPU result.
CPU_NOTE = "CPU threads, not a GPU"
