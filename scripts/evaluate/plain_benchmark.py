"""Builds an ordinary Google Benchmark program with five single-threaded cases."""

import subprocess
from pathlib import Path

CASES = ("multiply", "hash", "search", "lookup", "format")
OPERATIONS = 1000  # per iteration
ALIGNMENT = ("-falign-functions=64", "-falign-loops=64")

# The counts are data, so a planted slowdown moves no code.
PROGRAM = """\
#include <benchmark/benchmark.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <unordered_map>
#include <vector>

volatile int counts[] = {COUNTS};

template <class Operation>
void repeat(benchmark::State& state, int count, Operation operation) {
  for (auto _ : state) {
    for (int i = 0; i < count; ++i) benchmark::DoNotOptimize(operation(i));
  }
}

void multiply(benchmark::State& state) {
  unsigned long value = 1;
  repeat(state, counts[0], [&](int) { return value = value * value + 1; });
}

void hash(benchmark::State& state) {
  const std::vector<unsigned char> text(2048, 'a');
  unsigned long value = 1;
  repeat(state, counts[1], [&](int i) { return value = (value ^ text[i]) * 1099511628211UL; });
}

void search(benchmark::State& state) {
  std::vector<int> sorted(64);
  std::iota(sorted.begin(), sorted.end(), 0);
  repeat(state, counts[2], [&](int i) { return *std::ranges::lower_bound(sorted, i % 64); });
}

void lookup(benchmark::State& state) {
  std::unordered_map<int, int> map;
  for (int i = 0; i < 128; ++i) map[i] = i;
  repeat(state, counts[3], [&](int i) { return map.find(i % 128)->second; });
}

void format(benchmark::State& state) {
  char text[16];
  repeat(state, counts[4], [&](int i) { return std::to_chars(text, text + 16, 100000 + i).ptr; });
}

BENCHMARK(multiply);
BENCHMARK(hash);
BENCHMARK(search);
BENCHMARK(lookup);
BENCHMARK(format);
BENCHMARK_MAIN();
"""


def binary(scratch: Path, slowed: str = "", padding: int = 0, aligned: bool = False) -> Path:
    """`slowed` does 1% more work. `padding` bytes that never run are linked before the code."""
    name = (slowed or "base") + "-aligned" * aligned
    target = scratch / "plain" / f"{name}-{padding}"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        counts = ",".join(str(OPERATIONS + OPERATIONS // 100 * (c == slowed)) for c in CASES)
        code, unused = target.with_name(f"{name}.o"), target.with_suffix(".s")
        if not code.exists():
            flags = ["-std=c++20", "-O2", *ALIGNMENT * aligned, f"-DCOUNTS={counts}", "-c", "-xc++"]
            subprocess.run(["c++", *flags, "-", "-o", code], input=PROGRAM, text=True, check=True)
        unused.write_text(f'.text\n.fill {padding}\n.section .note.GNU-stack,""\n')
        subprocess.run(["c++", unused, code, "-o", target, "-lbenchmark", "-lpthread"], check=True)
    return target
