"""Tests that need a GPU. They never skip, so that scripts/gpu-check cannot pass without them."""

import os

import pytest

# As docs/reference/audit.md advises. CUDA reads it when it starts.
os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")


@pytest.fixture(scope="session", autouse=True)
def device():
    import streamgauge

    streamgauge.set_device(os.environ.get("STREAMGAUGE_TEST_DEVICE", "cuda:0"))
    yield streamgauge.current_device()
    # Drops the module's reference to the last current stream, which the stand-in calls a leak.
    streamgauge.set_stream(streamgauge.default_stream())
