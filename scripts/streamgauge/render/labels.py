"""Labels that the output of several commands shares."""

# Marks every measurement from a CPU back end, so that nobody mistakes it for a GPU result.
CPU_NOTE = "CPU threads, not a GPU"


def no_gpu(device: str, reason: str) -> str:
    return f"No GPU is usable, so this is {device} ({CPU_NOTE}). Reason: {reason}."
