"""The readers return the right values for every format, and a one-line error for bad input."""

import gzip
import json
import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from result_documents import failed, row, text

from streamgauge.analysis.compare.conclusion import conclude
from streamgauge.analysis.compare.stored import compare
from streamgauge.errors import StreamgaugeError
from streamgauge.render.compare.output import build
from streamgauge.render.formats import Format
from streamgauge.results import read
from streamgauge.results.grouping import identity
from streamgauge.results.model import Check, Counter, ReadWarning

JSON = text([row("a/µ/real_time", 1.5, "us", hits=7), row("b<int, 2>", 1234.5)], device="host:0")
CSV = """2026-01-02T03:04:05+00:00
Running ./bench
Run on (2 X 2445.43 MHz CPU s)
Load Average: 0.46, 0.56, 0.29
device: host:0
name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,\
error_occurred,error_message,"hits"
"a/µ/real_time",1000,1.5,1.5,us,,,,,,7
"b<int, 2>",1000,1234.5,1234.5,ns,,,,,,
"""
SPREADSHEET = """Running ./bench;;;;;;;;;;
device: host:0;;;;;;;;;;
name;iterations;real_time;cpu_time;time_unit;bytes_per_second;items_per_second;label;\
error_occurred;error_message;hits
a/µ/real_time;1000;1,5;1,5;us;;;;;;7
b<int, 2>;1000;1,2345E+03;1234,5;ns;;;;;;
;;;;;;;;;;
"""
FORMATS = {
    "json": JSON,
    "one line": json.dumps(json.loads(JSON), sort_keys=True, ensure_ascii=False),
    "inside other text": f'$ ./bench {{x}}\n{{"log": 1}}\n{JSON}\nDone: [ok] {{\n',
    "csv": CSV,
    "semicolons": SPREADSHEET,
    "moved columns": "device: host:0\nhits,time_unit,real_time,name\n7,us,1.5,a/µ\n"
    ',ns,1234.5,"b<int, 2>"\n',
    "tabs": SPREADSHEET.replace(";", "\t"),
    "grouped": SPREADSHEET.replace("1,2345E+03", "1.234,5"),
    "quoted commas": CSV.replace("1.5", '"1,5"').replace("1234.5", '"1234,5"'),
}
ENCODINGS = {
    "utf-8": str.encode,
    "bom": lambda s: s.encode("utf-8-sig"),
    "powershell": lambda s: s.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda s: s.encode("utf-16-be"),
    "gzip": lambda s: gzip.compress(s.encode(), mtime=0),
}


def times(result):
    return {name: [s.real_ns for s in case.samples] for name, case in result.cases.items()}


def parse(content):
    return read.parse(content, "f.json")


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_same_values(tmp_path, form, encoding):
    (path := tmp_path / "result").write_bytes(ENCODINGS[encoding](FORMATS[form]))
    result = read.load(path)
    assert times(result) == {"a/µ": [1500], "b<int, 2>": [1234.5]}
    assert result.cases["a/µ"].samples[0].counters == {"hits": 7}
    assert (result.context["device"], result.warnings) == ("host:0", ())


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("q/idle/iterations:1/manual_time", "q/idle"),
        ("BM/5/min_time:0.010/repeats:1/process_time/real_time/threads:2", "BM/5/threads:2"),
        ("BM/real_time/8", "BM/real_time/8"),
    ],
)
def test_run_suffixes_are_removed(name, short):
    assert identity(name) == short


def test_runs_that_differ_only_by_suffix_stay_separate():
    result = parse(text([row("a", 1), row("a/real_time", 2), row("b/real_time", 3)]))
    assert times(result) == {"a": [1], "a/real_time": [2], "b": [3]}


def test_benchmarks_that_share_a_name_stay_separate():
    listed = [(1, 0, 20), (0, 0, 1), (1, 0, 21), (0, 0, 2), (1, 1, 300)]
    rows = [row("a", t, family_index=f, per_family_instance_index=i) for f, i, t in listed]
    result = parse(text([*rows, row("a#2", 7, family_index=2)]))
    assert times(result) == {"a#1": [1, 2], "a#3": [20, 21], "a#4": [300], "a#2": [7]}
    threaded = parse(text([row("a/threads:2", 1, family_index=family) for family in (0, 1)]))
    assert list(threaded.cases) == ["a#1/threads:2", "a#2/threads:2"]


def test_rows_that_could_be_repetitions_or_benchmarks_cause_a_warning():
    result = parse(
        "name,iterations,real_time,time_unit\na,10,1,ns\na,10,2,ns\nb,1,3,ns\nb,9,4,ns\n"
    )
    assert times(result) == {"a": [1, 2], "b#1": [3], "b#2": [4]}
    assert "several rows for 'a', which were read as repetitions" in result.warnings[0].text


def test_a_csv_row_without_a_time_is_an_error():
    result = parse("name,iterations,real_time,time_unit\na,10,1,ns\nb,10,,ns\n")
    assert result.cases["b"].errors == ("line 3 has no time",)


def test_aggregates_are_used_only_without_repetitions():
    def aggregate(name, kind, time):
        return row(f"{name}_{kind}", time, run_name=name, run_type="aggregate", aggregate_name=kind)

    rows = [row("a", 1), row("a", 3), aggregate("a", "mean", 2), aggregate("a", "cv", 0.7)]
    rows += [aggregate("b", kind, t) for kind, t in (("mean", 6), ("median", 5), ("max", 9))]
    rows += [{"name": "c_BigO", "run_type": "aggregate", "big_o": "N"}, {"name": "c_RMS"}]
    assert times(parse(text(rows))) == {"a": [1, 3], "b": [5]}


def test_unmarked_aggregates_are_distinguished_from_cases_with_similar_names():
    listed = [("a", 1, 9), ("a", 3, 9), ("a_mean", 2, 2), ("a_stddev", 1, 2), ("a_max", 3, 2)]
    listed += [("a_fast", 4, 70), ("running_mean", 5, 9), ("b_mean", 6, 2), ("b_stddev", 1, 2)]
    rows = [{"name": name, "real_time": t, "iterations": n} for name, t, n in listed]
    assert times(parse(text(rows))) == {"a": [1, 3], "a_fast": [4], "running_mean": [5], "b": [6]}


@pytest.mark.parametrize("spelling", ["NaN", "-Infinity", "nan", "-nan", "inf", "null"])
def test_a_non_finite_time_fails_only_its_own_case(spelling):
    content = text([row("a", 77), row("b", 2, rate=77)]).replace("77", spelling)
    result = parse(content)
    assert times(result) == {"a": [], "b": [2]}
    assert result.cases["a"].errors
    assert result.cases["b"].samples[0].counters == {}


def test_an_unescaped_windows_path_is_accepted():
    assert times(parse(text([row("a", 1)], executable="X").replace("X", r"C:\old\b.exe"))) == {
        "a": [1]
    }


def test_failures_and_skips_have_no_time():
    header = CSV[CSV.index("name,") : CSV.index('"a/')]
    lines = '"a",,,,,,,,true,"broke"\n"b",,,,,,,,false,"later"\n"c_BigO",,2,2,N,,,,,\n'
    document = text([failed("a", "broke"), row("b", 0, skipped=True, skip_message="later")])
    for content in (document, header + lines, header + lines.replace("false", "FALSCH")):
        found = [(c.name, c.samples, c.errors, c.skip) for c in parse(content).cases.values()]
        assert found == [("a", (), ("broke",), None), ("b", (), (), "later")]


def test_our_additional_keys_are_read():
    counter = {"name": "error_ns", "unit": "ns", "better": "zero"}
    cases = [{"name": "a", "revision": 2, "counters": [counter]}, {"name": "b", "skip": "no gates"}]
    top = {"cases": cases, "checks": [{"id": "fifo", "subject": "device", "status": "fail"}]}
    result = parse(text([row("a/iterations:1", 1), row("a/iterations:9", 2)], top=top))
    assert times(result) == {"a": [1, 2], "b": []}
    assert (result.cases["a"].revision, result.cases["b"].skip) == (2, "no gates")
    assert result.cases["a"].counters == (Counter("error_ns", "ns", "zero"),)
    assert result.checks == (Check("fifo", "device", "fail"),)


def test_a_file_truncated_anywhere_gives_exactly_its_complete_rows():
    content = text([row(name, 125, label="} ] {") for name in "abc"])
    ends = [match.end() for match in re.finditer(r"\n    \}", content)]
    for cut in range(len(content)):
        complete = "abc"[: sum(end <= cut for end in ends)]
        for tail in ("", "Segmentation fault\n"):
            if not complete:
                with pytest.raises(StreamgaugeError):
                    parse(content[:cut] + tail)
                continue
            result = parse(content[:cut] + tail)
            assert times(result) == {name: [125] for name in complete}
            message = f"f.json: is truncated; read its {len(complete)} complete rows"
            assert ReadWarning("truncated", message) in result.warnings


def test_a_truncated_csv_or_archive_gives_its_complete_rows(tmp_path):
    result = parse(CSV[: CSV.index("34.5")])
    assert (times(result), len(result.warnings)) == ({"a/µ": [1500]}, 1)
    packed = gzip.compress(JSON.encode(), compresslevel=0)
    (path := tmp_path / "cut.json.gz").write_bytes(packed[:-60])
    assert (times(read.load(path)), len(read.load(path).warnings)) == ({"a/µ": [1500]}, 1)


def test_a_trailing_comma_is_named_and_nothing_is_lost():
    content = text([row("a,]", 1), row("b", 2)], top={"checks": [], "x": [1]}, device="host:0")
    places = [match.start() for match in re.finditer(r"\n *[\]}]", content)]
    assert len(places) == 6
    for at in places:
        result = parse(f"{content[:at]},{content[at:]}")
        assert times(result) == {"a,]": [1], "b": [2]}
        line = content.count("\n", 0, at) + 1
        message = f"f.json: has a trailing comma at line {line}, which was ignored"
        assert result.warnings == (ReadWarning("trailing_comma", message),)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("[" + "[[]]," * 2_100_000 + "[]]", "too many values"), (CSV + "\n" * 5_000_000, "lines")],
    ids=["lists", "lines"],
)
def test_a_small_archive_that_would_fill_the_memory_is_refused(tmp_path, content, cause):
    (path := tmp_path / "small.gz").write_bytes(gzip.compress(content.encode(), compresslevel=1))
    with pytest.raises(StreamgaugeError, match=cause):
        read.load(path)


def test_output_between_rows_is_ignored_with_a_warning():
    result = parse(JSON.replace("    },", "    }step [2] done\n,"))
    assert len(result.cases) == 2
    assert "between its rows" in result.warnings[0].text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "is empty"),
        ("index,value\n0,1\n", "is not Google Benchmark's"),
        ("[1]", "is not Google Benchmark's"),
        ('{"a": 1}', 'no "benchmarks"'),
        ('{"benchmarks": [3]}', "not a list of objects"),
        (text([row("a", 1, "min")]), "time_unit 'min'"),
        (text([row("a", "fast")]), "no numeric real_time"),
        (text([row("a", 10**400)]), "too large"),
        (text([], streamgauge_format="2"), "upgrade"),
        (JSON.replace("1.5", "1..5", 1), "damaged at line 11"),
        (JSON.replace("1234.5", "12..5", 1), "damaged at line 21"),
        (text([row("a", 1)], top={"checks": [12]}).replace("12", "1 2"), "damaged at line 15"),
        (text([row("a", 1)], top={"checks": []}).replace("],", "]"), "damaged at line 13"),
        (JSON + JSON, "more than one run"),
        (JSON[:-60] + JSON, "damaged|more than one run"),
        (CSV.replace("1000,1.5", "1000,"), "'a/µ' has no numeric real_time"),
        (CSV + CSV, "second run"),
        (CSV.replace("1.5,1.5", "1,5,1,5"), "line 7 has more cells"),
        (SPREADSHEET.replace("1234,5", "12.34"), "line 5: '12.34'"),
        ("[" * 100_000, "nested too deeply"),
        ('{"benchmarks": [], "context": {"a": ' + "[" * 99 + "]" * 99 + "}}", "nested too deeply"),
    ],
    ids=lambda value: value[:24],
)
def test_errors_name_the_file_and_the_cause(content, cause):
    with pytest.raises(StreamgaugeError, match=f"^f.json: .*({cause})"):
        parse(content)


@pytest.mark.parametrize("encoding", ["utf-8", "gzip"])
def test_the_size_limit_applies_to_the_uncompressed_size(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(read, "MAX_BYTES", 2**20)
    (path := tmp_path / "large").write_bytes(ENCODINGS[encoding](JSON + " " * 2**20))
    with pytest.raises(StreamgaugeError, match="over 1 MB"):
        read.load(path)


def test_folders_are_listed_and_missing_files_are_reported(tmp_path):
    with pytest.raises(StreamgaugeError, match="contains no result file"):
        read.result_files(tmp_path)
    with pytest.raises(StreamgaugeError, match="No such file"):
        read.load(tmp_path / "absent")
    for name in ("b.JSON", "a.csv.gz", "index.html", "._b.json"):
        (tmp_path / name).touch()
    assert [path.name for path in read.result_files(tmp_path)] == ["a.csv.gz", "b.JSON"]


def assert_usable_or_rejected(load):
    try:
        result = load()
    except StreamgaugeError as error:
        message = str(error)
    else:
        assert all(0 <= t < math.inf for each in times(result).values() for t in each)
        comparison = compare([result], [parse(JSON)]), compare([result], [result])
        message = "".join(
            Format.json.render(d).replace("\n", "") + repr(Format.csv.render(d))
            for d in (build(each, conclude(each)) for each in comparison)
        )
    assert message.encode()
    assert "\n" not in message


FUZZ = settings(derandomize=True, database=None, deadline=None, max_examples=300)
EDITS = st.lists(
    st.tuples(st.integers(0, 999), st.integers(0, 9), st.binary(max_size=4)), max_size=4
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "\ud800", "a"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("name"), inner),
    max_leaves=3,
)


@FUZZ
@given(st.sampled_from(list(FORMATS.values())), st.sampled_from(list(ENCODINGS)), EDITS)
def test_fuzzed_bytes(tmp_path_factory, form, encoding, edits):
    data = bytearray(ENCODINGS[encoding](form))
    for at, length, insert in edits:
        at %= len(data)
        data[at : at + length] = insert
    (path := tmp_path_factory.getbasetemp() / "fuzzed").write_bytes(data)
    assert_usable_or_rejected(lambda: read.load(path))


@FUZZ
@given(st.data())
def test_fuzzed_values(data):
    counter = {"name": "hits", "unit": "", "better": "zero"}
    case = {"name": "a", "revision": 1, "skip": None, "description": "", "counters": [counter]}
    check = {"id": "x", "subject": "device", "status": "pass", "detail": ""}
    rows = [row("a", 1, hits=2), row("a", 2, hits=3), row("b", 1, run_type="aggregate")]
    context = {"repetition": "process", "library_version": "v1.9.0", "streamgauge_format": "1"}
    document = {"context": context, "benchmarks": rows, "cases": [case], "checks": [check]}
    for _ in range(data.draw(st.integers(1, 3))):
        parent = data.draw(st.sampled_from([counter, case, check, context, document, *rows]))
        parent[data.draw(st.sampled_from(list(parent)))] = data.draw(VALUES)
    assert_usable_or_rejected(lambda: parse(json.dumps(document)))
