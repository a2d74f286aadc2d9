// The memory family measures stream-ordered allocation and freeing.
#include <streamgauge/allocator.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "harness/case.h"

namespace streamgauge::bench {
namespace {

constexpr std::size_t bytes = 512;
constexpr int pairs = 1000;

// Fills the stream's cache with `blocks` blocks, and the event pool with one event per block and
// user.
void warm(Allocator& allocator, const Stream& stream, int blocks,
          const std::vector<Stream>& users = {}) {
  std::vector<Allocation> held;
  held.reserve(blocks);
  for (int i = 0; i < blocks; ++i) {
    held.push_back(allocator.allocate(bytes, stream));
    for (const Stream& user : users) held.back().record_stream(user);
  }
}

// Returns the mean time of `pair`, and fails the case unless the cache served every allocation.
template <class Pair>
Duration time_cached(const Allocator& allocator, int count, Pair pair) {
  const MemoryStats before = allocator.stats();
  const auto cost = time_batch(count, pair);
  const MemoryStats after = allocator.stats();
  require(after.allocations == before.allocations + count, "each operation allocates one block");
  require(after.segment_allocations == before.segment_allocations,
          "the cache serves every allocation");
  return cost;
}

Duration time_pairs(Allocator& allocator, const Stream& stream, int count = pairs) {
  return time_cached(allocator, count, [&](int) { allocator.allocate(bytes, stream).free(); });
}

STREAMGAUGE_CASE("memory/allocate_free/malloc",
                 "Host time of malloc and free of 512 bytes, for comparison.") {
  c.sample(pairs, [] {
    // The pointer is volatile, because the compiler would otherwise remove both calls.
    void* volatile block = nullptr;
    const auto cost = time_batch(pairs, [&](int) {
      block = std::malloc(bytes);
      std::free(block);
    });
    require(block != nullptr, "malloc returns a block");
    return cost;
  });
}

STREAMGAUGE_CASE("memory/allocate_free/cached",
                 "Host time of allocating and freeing 512 bytes from one stream's cache.",
                 .needs = {Capability::memory}) {
  Allocator allocator{c.device()};
  const Stream stream = c.stream("owner");
  warm(allocator, stream, 1);
  c.sample(pairs, [&] { return time_pairs(allocator, stream); });
}

STREAMGAUGE_CASE("memory/record_stream/{streams}",
                 "Host time of allocating a cached block, recording {streams} on it and freeing "
                 "it, including the event records and queries.",
                 .axes = {{"streams", {1, 2, 4, 8}, "idle stream"}},
                 .needs = {Capability::memory}) {
  constexpr int batch = 16;
  Allocator allocator{c.device()};
  const Stream stream = c.stream("owner");
  const auto users = c.streams(c.axis<int>("streams"), "user");
  warm(allocator, stream, batch, users);
  c.sample(batch, [&] {
    for (const Stream& user : users) user.synchronize();
    const auto cost = time_cached(allocator, batch, [&](int) {
      const Allocation allocation = allocator.allocate(bytes, stream);
      for (const Stream& user : users) allocation.record_stream(user);
    });
    require(allocator.stats().pending_bytes > 0, "a free waits for its events");
    return cost;
  });
}

void skip_if_queue_may_fill(CaseSpec& spec) {
  spec.skip_if = [count = spec.axis("frees")](Device device) -> std::optional<std::string> {
    if (device.backend().has_unbounded_queues() || count <= Gate::depth(device))
      return std::nullopt;
    return "this many records could fill the queue behind a gate";
  };
}

STREAMGAUGE_CASE(
    "memory/pending/{frees}",
    "Host time of a cached allocation and free, with {frees} waiting for a gated stream.",
    .axes = {{"frees", {1, 10, 100, 1000, 10'000}, "earlier free"}},
    .needs = {Capability::memory, Capability::gates}, .configure = skip_if_queue_may_fill) {
  const int count = c.axis<int>("frees");
  Allocator allocator{c.device()};
  const Stream stream = c.stream("owner");
  const Stream user = c.stream("gated");
  warm(allocator, stream, count + 1);
  c.sample(pairs, [&] {
    return behind_gate(user, [&] {
      warm(allocator, stream, count, {user});
      // The first pair processes the frees of the previous sample, so it is not measured.
      time_pairs(allocator, stream, 1);
      const auto cost = time_pairs(allocator, stream);
      require(allocator.stats().pending_bytes == count * bytes, "every free is still pending");
      return cost;
    });
  });
}

const Axis history{
    "history",
    {{"off", "disabled", HistoryOptions{.enabled = HistoryOptions::Enabled::off}},
     {"on", "enabled, without stack traces",
      HistoryOptions{.context = HistoryOptions::Context::none}},
     {"stacks", "enabled, with a native stack trace for each entry", HistoryOptions{}}}};

STREAMGAUGE_CASE("memory/history/{history}",
                 "Host time of a cached allocation and free, with the history {history}.",
                 .axes = {history}, .needs = {Capability::memory}) {
  constexpr int batch = 100;
  auto options = c.axis<HistoryOptions>("history");
  options.max_entries = 256;
  Allocator allocator{c.device()};
  const Stream stream = c.stream("owner");
  allocator.record_history(options);
  // These allocations also fill the history's ring buffer.
  warm(allocator, stream, static_cast<int>(options.max_entries / 2));
  c.sample(batch, [&] { return time_pairs(allocator, stream, batch); });
  const auto trace = allocator.snapshot().trace;
  const bool on = options.enabled == HistoryOptions::Enabled::all;
  const bool stacks = on && options.context == HistoryOptions::Context::all;
  require(trace.size() == (on ? options.max_entries : 0), "an enabled history is full");
  require(stacks == (on && trace.back().stack), "stack traces are kept only on request");
}

}  // namespace
}  // namespace streamgauge::bench
