"""`Context` gives each value of a file's context one interpretation."""

from datetime import datetime, timezone

import pytest
from result_documents import row, run

from streamgauge.results.context import Context


def test_a_context_is_a_read_only_mapping_of_the_raw_values():
    raw = {"device": "cuda:1", "commit": "unknown", "num_cpus": 2}
    context = run([row("a", 1)], **raw).context
    assert context == raw | {"repetition": "process"}
    assert (context.device, context.backend, context.commit) == ("cuda:1", "cuda", "")
    with pytest.raises(TypeError):
        context["device"] = "host:0"


def test_every_spelling_of_dirty_means_the_same():
    assert all(Context({"dirty": value}).dirty for value in (True, "true", "True", 1, "1"))
    assert not any(Context({"dirty": value}).dirty for value in (False, "false", 0, "", None))


@pytest.mark.parametrize(
    "date",
    [
        "2026-01-02T04:04:05+01:00",
        "2026-01-02T03:04:05Z",
        "2026-01-02 03:04:05",
        "01/02/26 03:04:05",
    ],
)
def test_every_date_format_is_parsed(date):
    assert Context({"date": date}).date == datetime(2026, 1, 2, 3, 4, 5, tzinfo=timezone.utc)


def test_values_of_the_wrong_type_count_as_unknown():
    context = Context({"date": [], "caches": 3, "library_version": {}})
    assert (context.date, context.cache_sizes, context.library_version) == (None, (), None)


@pytest.mark.parametrize(
    ("raw", "hardware"),
    [
        ({"device": "cuda:1", "device_name": "H100", "cpu_model": "Xeon"}, "cuda H100 on Xeon"),
        ({"device": "host:0", "device_name": "Xeon", "cpu_model": "Xeon"}, "host on Xeon"),
        ({"caches": [{"size": 32768}, {"size": 2**20}]}, "a CPU with caches of 32/1024 KiB"),
        ({}, "unnamed machine"),
    ],
)
def test_the_hardware_is_named_from_the_keys_that_are_present(raw, hardware):
    assert Context(raw).hardware == hardware


@pytest.mark.parametrize(
    ("attribute", "key", "false", "true"),
    [
        ("gpu_has_other_processes", "gpu_other_processes", "0", "10"),
        ("mps", "mps", "off", "on"),
        ("display_watchdog", "display_watchdog", "off", "on"),
        ("confidential_computing", "confidential_computing", "off", "on"),
        ("persistence_mode_off", "persistence_mode", "on", "off"),
        ("launch_blocking", "CUDA_LAUNCH_BLOCKING", "unset", "1"),
    ],
)
def test_a_gpu_condition_holds_only_if_the_file_records_it(attribute, key, false, true):
    contexts = (Context({key: value}) for value in (None, "unknown", false, true))
    assert [getattr(context, attribute) for context in contexts] == [False, False, False, True]


def test_launch_blocking_does_not_apply_to_a_cpu():
    assert not Context({"CUDA_LAUNCH_BLOCKING": "1", "device_kind": "cpu"}).launch_blocking


def test_each_process_has_its_own_context():
    processes = [{"gpu_throttle_reasons": "idle, power cap, hardware slowdown"}]
    result = run([row("a", 1)], top={"processes": processes}, gpu_throttle_reasons="idle")
    reasons = [context.throttle_reasons for context in result.contexts]
    assert reasons == [(), ("power cap", "hardware slowdown")]
