"""streamgauge.torch on real tensors.

These tests need no GPU. They use CPU tensors, and each function queues its work on a `host` stream
as PyTorch would on a CUDA stream. Only the device selection and PyTorch's current stream differ.
"""

import contextlib
import dataclasses
import importlib
import subprocess
import sys
import types

import pytest
from built import ROOT

import streamgauge as sg

pytestmark = pytest.mark.torch
DTYPES = """float64 float32 float16 bfloat16 float8_e4m3fn float8_e5m2 complex64 complex128
            int64 int32 int8 uint8 uint16 uint64 bool"""


@pytest.fixture(autouse=True, scope="module")
def _imports():
    global torch, sgt, tensors
    torch, sgt, tensors = map(
        importlib.import_module, ["torch", "streamgauge.torch", "streamgauge.tensors"]
    )
    torch.set_num_threads(1)


@pytest.fixture
def on_host(monkeypatch):
    device = sgt._AuditDevice(sg.Device("host"), torch.device("cpu"))
    monkeypatch.setattr(sgt, "_device_of", lambda inputs: device)
    return device


def current():
    return sg.current_stream("host")


def queued(function, like, stream=None):
    """Returns a new tensor, which `function()` fills in stream order."""
    result = torch.empty_like(like)
    (stream or current()).enqueue(lambda: result.copy_(function()))
    return result


def test_cpu_tensors_are_rejected():
    with pytest.raises(ValueError, match="no argument is a CUDA tensor"):
        sgt.assert_stream_safe(torch.relu, torch.ones(3))


@pytest.mark.usefixtures("on_host")
class TestOnHost:
    @pytest.mark.parametrize("dtype", DTYPES.split())
    def test_early_work_is_found_for_any_dtype_and_the_input_is_restored(self, dtype):
        x = torch.tensor([[1, 0, 2], [0, 3, 4]]).to(getattr(torch, dtype)).t()
        before = tensors.bits(x)
        side = sg.Stream("host")

        def early(x):
            y = queued(lambda: x, x, side)
            current().wait_stream(side)
            return y

        sgt.assert_stream_safe(lambda x: queued(lambda: x, x), x)
        with pytest.raises(
            AssertionError, match=r"early is unsafe\nearly_work: [^\n]*\n  Fix.*\ntested"
        ):
            sgt.assert_stream_safe(early, x)
        assert torch.equal(tensors.bits(x), before)

    def test_unusual_inputs_are_poisoned_and_restored(self):
        with torch.inference_mode():
            frozen = torch.ones(2)
        leaf = torch.ones(2, requires_grad=True)
        loss = (leaf * leaf).sum()
        expanded = torch.ones(1).expand(2)
        for x in [frozen, leaf, expanded, torch.ones(2).cfloat().conj(), torch.tensor(0)]:
            before = x.detach().clone()
            sgt.assert_stream_safe(
                lambda pair, empty: queued(lambda: pair["x"].detach(), pair["x"].detach()),
                {"x": x, "again": x},
                torch.empty(0, 3),
            )
            assert torch.equal(x, before)
        loss.backward()  # This raises if autograd saw a modification of the tensor.

    def test_a_fault_in_nested_outputs_is_found_when_another_output_is_nan(self):
        side = sg.Stream("host")
        box = dataclasses.make_dataclass("Box", ["item"])

        def fn(x, stream):
            deep = queued(lambda: x + 1, x, stream)
            current().wait_stream(side)
            return queued(lambda: (-x).sqrt(), x), {"a": [box(deep), None], "b": (3, 0.5, "c")}

        assert sgt.audit(fn, torch.ones(3), None).verdict == "safe"
        assert sgt.audit(fn, torch.ones(3), side).hazards == ("early_work",)

    @pytest.mark.parametrize(("early", "hazards"), [(False, ()), (True, ("early_work",))])
    def test_a_tensor_modified_in_place_is_an_output(self, early, hazards):
        side = sg.Stream("host")

        def fn(x):
            (side if early else current()).enqueue(lambda: x.mul_(2))
            current().wait_stream(side)

        x = torch.ones(3)
        report = sgt.audit(fn, x)
        assert (report.hazards, report.doubts) == (hazards, ())
        assert x.tolist() == [1, 1, 1]

    @pytest.mark.parametrize("convert", [float, int])  # int() raises for NaN.
    def test_item_blocks(self, convert):
        def fn(x):
            current().synchronize()
            return convert(x.sum().item())

        assert sgt.audit(fn, torch.ones(3)).hazards == ("blocks_host",)

    def test_a_training_module_is_safe_and_keeps_its_state(self):
        class Queued(torch.nn.BatchNorm1d):
            def forward(self, x):
                return queued(lambda: torch.nn.BatchNorm1d.forward(self, x).detach(), x)

        module = Queued(3)
        before = {name: value.clone() for name, value in module.state_dict().items()}
        x = torch.randn(4, 3)
        sgt.assert_stream_safe(module, x)
        sgt.assert_stream_safe(module.forward, x)
        sgt.assert_stream_safe(lambda x: module(x), x, state=module)
        torch.testing.assert_close(module.state_dict(), before)

    def test_undeclared_state_makes_the_verdict_inconclusive(self):
        total = torch.zeros(3)

        def fn(x):
            return queued(lambda: total.add_(x), x)

        sgt.assert_stream_safe(fn, torch.ones(3), state=[total])
        assert total.tolist() == [0, 0, 0]
        with pytest.raises(AssertionError, match=r"inconclusive\n.*not deterministic"):
            sgt.assert_stream_safe(fn, torch.ones(3))

    def test_random_numbers_repeat_and_the_generator_is_restored(self):
        def fn(x):
            noise = torch.rand(3)
            return queued(lambda: x + noise, x)

        before = torch.get_rng_state()
        sgt.assert_stream_safe(fn, torch.ones(3))
        assert torch.equal(torch.get_rng_state(), before)

    @pytest.mark.parametrize("always", [False, True])
    def test_blocking_caused_only_by_reseeding_is_inconclusive(self, always):
        seed = torch.get_rng_state()

        def fn(x):
            if always or torch.equal(torch.get_rng_state(), seed):  # like an RNN with dropout
                current().synchronize()
            noise = torch.rand(3)
            return queued(lambda: x + noise, x)

        report = sgt.audit(fn, torch.ones(3))
        assert report.hazards == (("blocks_host",) if always else ())
        assert (".eval()" in str(report), report.safe) == (not always, False)
        assert torch.equal(torch.get_rng_state(), seed)

    def test_gradients_are_outputs_and_are_restored(self):
        def fn(x):
            x.grad = queued(lambda: 2 * x.detach(), x.detach())

        x = torch.ones(3, requires_grad=True)
        x.grad = before = torch.full((3,), 7.0)
        sgt.assert_stream_safe(fn, x)
        assert x.grad is before

    def test_tolerance_and_poison_can_be_chosen(self):
        calls = []

        def fn(x):
            calls.append(None)
            noise = len(calls) % 2 * 1e-3
            return queued(lambda: x.nan_to_num(1) + noise, x)

        x, loose = torch.ones(3), {"rtol": 0, "atol": 0.01}
        assert "not deterministic" in sgt.audit(fn, x).doubts[0]
        assert "same outputs" in sgt.audit(fn, x, **loose).doubts[0]
        assert sgt.audit(fn, x, poison=torch.neg, **loose).safe

    def test_output_memory_is_poisoned_before_it_returns_to_the_cache(self):
        blocks = []

        def fn(x):
            y = torch.full_like(x, 5)
            blocks.append(y.untyped_storage())
            return y, kept, kept[1:]

        kept, x = torch.ones(3), torch.ones(3)
        sgt.audit(fn, x)
        first = torch.empty(0).set_(blocks[0])
        assert first.isnan().all()
        assert kept.tolist() == [1, 1, 1]

    def test_the_inputs_are_restored_after_an_exception(self):
        def fn(x):
            if not current().query():
                raise LookupError
            return queued(lambda: x, x)

        x = torch.ones(3)
        with pytest.raises(LookupError):
            sgt.audit(fn, x)
        assert x.tolist() == [1, 1, 1]

    @pytest.mark.parametrize("as_argument", [False, True])
    @pytest.mark.parametrize("reused", [False, True])
    def test_a_pinned_input_exposes_a_reused_staging_buffer(self, monkeypatch, reused, as_argument):
        x, tokens, staging = torch.ones(3), torch.tensor([4, 5, 6]), torch.tensor([4, 5, 6])
        monkeypatch.setattr(tensors, "is_pinned", lambda t: t is tokens or t is staging)
        address = tokens.data_ptr()

        def fn(x, tokens, _):
            source = staging if reused else torch.empty_like(tokens)
            source.numpy()[:] = tokens.numpy()  # PyTorch does not see this write.
            return queued(lambda: x + source, x)

        report = sgt.audit(fn, x, tokens, staging if as_argument else None)
        assert (report.hazards, report.doubts) == (("host_overwrite",) * reused, ())
        assert (tokens.tolist(), tokens.data_ptr()) == ([4, 5, 6], address)

    def test_the_streams_of_pytorchs_operations_are_discovered(self):
        side, modes = sg.Stream("host"), set()

        def fn(x):
            modes.add(torch._C._len_torch_dispatch_stack())
            with side:
                torch.zeros(1)  # On a GPU, this would be work that only PyTorch knows about.
            return queued(lambda: x, x)

        report = sgt.audit(fn, torch.ones(3))
        assert "Slowing down each side stream (a call uses 1)." in report.tested
        assert modes == {0, 1}  # The calls that are checked for blocking run without the mode.

    def test_values_that_cannot_be_compared_are_rejected(self):
        with pytest.raises(TypeError, match="cannot inspect the SimpleNamespace"):
            sgt.audit(lambda x: types.SimpleNamespace(x=x), torch.ones(3))
        with pytest.raises(TypeError, match="sparse"):
            sgt.audit(lambda x: x, torch.ones(3).to_sparse())
        with pytest.raises(TypeError, match="sparse"):
            sgt.audit(lambda x: x.to_sparse(), torch.ones(3))


def test_pytorchs_current_stream_follows_that_of_streamgauge(on_host, monkeypatch):
    entered = []

    @contextlib.contextmanager
    def stream(torch_stream):
        entered.append(torch_stream)
        yield
        entered.pop()

    monkeypatch.setattr(torch.cuda, "stream", stream)
    monkeypatch.setattr(torch.cuda, "ExternalStream", lambda handle, device: handle)
    monkeypatch.setattr(torch.cuda, "default_stream", lambda device: "default")
    monkeypatch.setattr(sg.Stream, "cuda_stream", sg.Stream.stream_id)
    on_host.is_gpu = True
    with on_host.shared_stream(), on_host.streams[1], on_host.shared_stream():
        assert entered == ["default", on_host.streams[1].stream_id]
    assert entered == []


def test_the_example_says_that_it_needs_a_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    command = [sys.executable, ROOT / "examples" / "audit_torch.py"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert "needs a GPU" in done.stderr
