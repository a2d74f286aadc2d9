"""What stands between a program and the driver: wrappers, an allocator, a library."""

from itertools import pairwise

from streamgauge.render.report.answers import Flag, Question
from streamgauge.render.report.charts import Family, Ranges, Scale, Sweep
from streamgauge.render.report.clauses import Cost, Costs, Extra, Said, Versus, amount, first_of
from streamgauge.render.report.subject import Subject

_NATIVE = {  # from the bottom up
    "driver": "the driver API",
    "runtime": "the runtime API",
    "concrete": "our concrete type",
    "generic": "our generic handle",
}
_PYTHON = {"python": "our bindings", "torch_cuda": "torch.cuda", "torch_generic": "torch.Stream"}


def _native_layers(subject: Subject) -> Said | None:
    """A layer's case also measures the next one up, in turns, which resolves a nanosecond."""
    cases = {layer: f"layer/query/{layer}" for layer in _NATIVE}
    times = {layer: subject.times[case] for layer, case in cases.items() if case in subject.times}
    if not times:
        return None
    lowest = next(iter(times))
    text = f"a query takes {amount(times[lowest])} through {_NATIVE[lowest]}"
    steps = [
        (_NATIVE[upper], amount(added) if added.is_clear_of_zero else "nothing clear")
        for lower, upper in pairwise(_NATIVE)
        if (added := subject.values(f"{upper}_adds_ns").get(cases[lower]))
    ]
    for i, (layer, cost) in enumerate(steps):
        text += f", {layer} {cost}" if i else f"; {layer} adds {cost}"
    return Said(text, amount(times["generic"]) if "generic" in times else "")


def _rows(*calls: str) -> list[str]:
    return [f"layer/{call}/{layer}" for call in calls for layer in (*_NATIVE, *_PYTHON)]


_FROM_PYTHON = Costs(
    "from Python, a query takes",
    {f"layer/query/{layer}": f"{{}} by {name}" for layer, name in _PYTHON.items()},
)
_TORCH_PRICE = Extra(
    "a query takes {by} by torch.cuda than by the runtime API",
    "layer/query/runtime",
    "layer/query/torch_cuda",
)
_PYTHON_PRICE = Extra(
    "a query takes {by} from Python than from C++", "layer/query/generic", "layer/query/python"
)
LAYER = Family(
    "layer",
    [
        Question(
            "What does each layer cost?",
            "Query by the generic handle",
            [_native_layers, _FROM_PYTHON],
        )
    ],
    [
        Ranges(
            "layer",
            _rows("query", "record", "wait", "synchronize"),
            first_of(_TORCH_PRICE, _PYTHON_PRICE, _native_layers),
            group_by=1,
        ),
        Ranges(
            "layer-current-stream",
            [*_rows("current_stream"), "layer/*"],
            Cost("looking up the current stream takes {} in C++", "layer/current_stream/generic"),
            group_by=1,
        ),
    ],
)

_CACHED = Versus(
    "a cached block takes {b} to allocate and free, the host's malloc {a}",
    "memory/allocate_free/malloc",
    "memory/allocate_free/cached",
    usual=None,
)
_ASYNC = Versus(
    "with cudaMallocAsync, {a}; with cudaMalloc, {b}",
    "memory/allocate_free/cuda_malloc_async",
    "memory/allocate_free/cuda_malloc",
)
_PENDING = Versus(
    "an allocation and a free take {a} with one free pending, {b} with {at}",
    "memory/pending/1",
    "memory/pending/*",
    usual=None,
)
_NOTED = Versus(
    "an allocation and a free take {a} with record_stream for one stream, {b} for {at}",
    "memory/record_stream/1",
    "memory/record_stream/*",
)
MEMORY = Family(
    "memory",
    [
        Question(
            "What does an allocation cost?",
            "Cached block over malloc",
            [_CACHED, _ASYNC],
            [Flag("cudaMallocAsync", _ASYNC)],
        )
    ],
    [
        Ranges(
            "memory",
            ["memory/*/cached", "memory/*/malloc", "memory/*"],
            _CACHED,
            [Scale("Time to allocate and free")],
            group_by=1,
        ),
        Sweep(
            "memory-pending",
            {"memory/pending": ""},
            "Frees pending",
            _PENDING,
            Scale("Allocate and free"),
        ),
        Sweep(
            "memory-record-stream",
            {"memory/record_stream": ""},
            "Other streams that used the block",
            _NOTED,
            Scale("Allocate and free"),
        ),
    ],
)

_TWO_LSTMS = Versus(
    "two LSTMs take {a} on their own streams, {b} left on the default stream",
    "lstm/two_streams/current_stream",
    "lstm/two_streams/default_stream",
)
_SET_STREAM = Cost("setting the stream takes {}", "lstm/set_stream/other")
LSTM = Family(
    "lstm",
    [
        Question(
            "Does a library's stream matter?",
            "LSTMs, default stream over own",
            [_TWO_LSTMS, _SET_STREAM],
            [Flag("cudnnSetStream", _TWO_LSTMS, "before every call")],
        )
    ],
    [
        Ranges("lstm", ["lstm/two_streams/*"], _TWO_LSTMS, [Scale("Time until both are done")]),
        Ranges("lstm-set-stream", ["lstm/set_stream/*"], _SET_STREAM),
    ],
)
