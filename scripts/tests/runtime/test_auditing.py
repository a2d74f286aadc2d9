"""streamgauge.audit on `host`. The experiments themselves are tested in C++."""

import re
import threading

import pytest
from built import ROOT

import streamgauge as sg

MANUAL = (ROOT / "docs/reference/audit.md").read_text()


def current():
    return sg.current_stream("host")


class Doubler:
    """Doubles a number, in Python host functions."""

    def __init__(self):
        self.x = self.y = 0
        self.seen = bytearray(1)
        self.side = sg.Stream("host")

    def double(self, stream):
        stream.enqueue(lambda: setattr(self, "y", 2 * self.x))

    def write(self, poisoned):
        current().enqueue(lambda: setattr(self, "x", 100 if poisoned else 21))

    def read(self):
        current().enqueue(lambda: self.seen.__setitem__(0, self.y))
        return self.seen

    def audit(self, operation, **options):
        return sg.audit(operation, self.write, self.read, device="host", **options)


@pytest.fixture
def doubler():
    return Doubler()


def test_a_correct_operation_is_safe_and_runs_on_this_thread(doubler):
    threads = set()

    def operation():
        threads.add(threading.current_thread())
        doubler.double(current())

    report = doubler.audit(operation)
    assert (report.verdict, report.findings, report.doubts, bool(report)) == ("safe", (), (), True)
    assert threads == {threading.current_thread()}
    assert doubler.y == 42


@pytest.mark.parametrize("hazard", ["early_work", "blocks_host", "unjoined_work", "default_stream"])
def test_each_fault_gets_its_own_finding(doubler, hazard):
    side = sg.default_stream("host") if hazard == "default_stream" else doubler.side

    def operation():
        if hazard != "early_work":
            side.wait_stream(current())
        doubler.double(side)
        if hazard != "unjoined_work":
            current().wait_stream(side)
        if hazard == "blocks_host":
            current().synchronize()

    report = doubler.audit(operation)
    assert (report.verdict, report.hazards, bool(report)) == ("unsafe", (hazard,), False)
    (finding,) = report.findings
    assert str(report).splitlines() == [
        "unsafe",
        f"{hazard}: {finding.seen}",
        f"  Fix: {finding.fix}",
        *(f"tested: {each}" for each in report.tested),
        *(f"not tested: {each}" for each in report.untested),
    ]
    skipped = "Slowing down the current stream, because a finding" in str(report)
    assert skipped == (hazard != "default_stream")


def test_side_streams_and_the_number_of_calls_can_be_given(doubler):
    report = doubler.audit(lambda: doubler.double(current()), side_streams=[doubler.side], calls=5)
    assert report.safe
    assert "Holding the current stream during each of 5 calls." in report.tested
    assert "Slowing down each side stream (a call uses 1)." in report.tested


def test_noisy_outputs_are_inconclusive_unless_same_tolerates_them(doubler):
    def noisy():
        current().enqueue(lambda: setattr(doubler, "y", 2 * doubler.x + (doubler.y + 1) % 2))

    report = doubler.audit(noisy)
    assert (report.verdict, bool(report)) == ("inconclusive", False)
    assert "not deterministic" in report.doubts[0]
    assert doubler.audit(noisy, same=lambda a, b: abs(a[0] - b[0]) <= 1)


def test_an_exception_behind_a_gate_propagates_unchanged(doubler):
    def operation():
        if not current().query():
            raise LookupError("mine")
        doubler.double(current())

    with pytest.raises(LookupError, match="mine") as caught:
        doubler.audit(operation)
    assert caught.traceback[-1].name == "operation"


def test_the_operation_may_reject_poison_but_an_interrupt_propagates(doubler):
    def rejecting(error):
        def operation():
            current().synchronize()
            if doubler.x != 21:
                raise error
            doubler.double(current())

        return operation

    report = doubler.audit(rejecting(ValueError("too big")))
    assert report.hazards == ("blocks_host",)
    assert "(ValueError: too big)" in report.doubts[0]
    with pytest.raises(KeyboardInterrupt):
        doubler.audit(rejecting(KeyboardInterrupt()))


@pytest.mark.parametrize("outputs", [None, [1], memoryview(bytes(4))[::2]])
def test_read_must_return_a_buffer(doubler, outputs):
    with pytest.raises(TypeError, match="must return a contiguous buffer"):
        sg.audit(lambda: None, doubler.write, lambda: outputs, device="host")


@pytest.mark.parametrize("patience", [0, -1, float("nan"), float("inf")])
def test_patience_must_be_positive_and_finite(doubler, patience):
    with pytest.raises(ValueError, match="patience"):
        doubler.audit(lambda: None, patience=patience)


def test_the_manuals_python_example_passes():
    (example,) = (x for x in re.findall(r"```python\n(.*?)```", MANUAL, re.S) if "torch" not in x)
    names = {}
    exec(example, names)
    names["test_copy_keeps_to_the_current_stream"]()


def test_the_manuals_cpp_example_is_one_of_the_tests():
    source = (ROOT / "runtime" / "tests" / "audit_example_test.cpp").read_text()
    assert re.findall(r"```cpp\n(.*?)```", MANUAL, re.S) == [source.split("\n", 1)[1]]
