// What does it cost to take memory in stream order and give it back?
#include <streamgauge/allocator.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "harness/case.h"

namespace streamgauge::bench {
namespace {

constexpr std::size_t bytes = 512;
constexpr int pairs = 1000;

// Leaves so many blocks in the stream's cache, and an event for each of their users in the pool.
void warm(Allocator& allocator, const Stream& stream, int blocks,
          const std::vector<Stream>& users = {}) {
  std::vector<Allocation> held;
  held.reserve(blocks);
  for (int i = 0; i < blocks; ++i) {
    held.push_back(allocator.allocate(bytes, stream));
    for (const Stream& user : users) held.back().record_stream(user);
  }
}

// The cost of `pair`, which the cache must be able to serve.
template <class Pair>
Duration time_cached(const Allocator& allocator, int count, Pair pair) {
  const auto segments = allocator.stats().segment_allocations;
  const auto cost = time_batch(count, pair);
  require(allocator.stats().segment_allocations == segments, "the cache serves every allocation");
  return cost;
}

Duration time_pairs(Allocator& allocator, const Stream& stream, int count = pairs) {
  return time_cached(allocator, count, [&](int) { allocator.allocate(bytes, stream).free(); });
}

STREAMGAUGE_CASE("memory/allocate_free/malloc", "A malloc and free of 512 bytes, for comparison.") {
  c.sample(pairs, [] {
    return time_batch(pairs, [](int) {
      void* volatile const block = std::malloc(bytes);  // or the compiler would drop both calls
      std::free(block);
    });
  });
}

STREAMGAUGE_CASE("memory/allocate_free/cached",
                 "Host time to allocate and free 512 bytes from one stream's cache.",
                 .needs = {Capability::memory}) {
  Allocator allocator{c.device()};
  const Stream stream = c.stream("owner");
  warm(allocator, stream, 1);
  c.sample(pairs, [&] { return time_pairs(allocator, stream); });
}

void with_record_stream(Case& c, int count) {
  constexpr int batch = 16;
  Allocator allocator{c.device()};
  const Stream stream = c.stream("owner");
  const auto users = c.streams(count, "user");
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

void with_pending(Case& c, int count) {
  Allocator allocator{c.device()};
  const Stream stream = c.stream("owner");
  const Stream user = c.stream("gated");
  warm(allocator, stream, count + 1);
  c.sample(pairs, [&] {
    return behind_gate(user, [&] {
      warm(allocator, stream, count, {user});
      time_pairs(allocator, stream,
                 1);  // sorts what the last sample left, which is not our subject
      const auto cost = time_pairs(allocator, stream);
      require(allocator.stats().pending_bytes == count * bytes, "every free is still pending");
      return cost;
    });
  });
}

void with_history(Case& c, const HistoryOptions& options) {
  constexpr int batch = 100;
  Allocator allocator{c.device()};
  const Stream stream = c.stream("owner");
  allocator.record_history(options);
  warm(allocator, stream, static_cast<int>(options.max_entries / 2));  // and so fills the ring
  c.sample(batch, [&] { return time_pairs(allocator, stream, batch); });
  const auto trace = allocator.snapshot().trace;
  const bool on = options.enabled == HistoryOptions::Enabled::all;
  const bool stacks = on && options.context == HistoryOptions::Context::all;
  require(trace.size() == (on ? options.max_entries : 0), "the ring is full if it is on");
  require(stacks == (on && trace.back().stack), "stacks are kept as asked");
}

const bool added = [] {
  for (const int count : {1, 2, 4, 8}) {
    const auto n = std::to_string(count);
    add_case({.run = [count](Case& c) { with_record_stream(c, count); },
              .name = "memory/record_stream/" + n,
              .description = "Host time to allocate a cached block, note " + n +
                             (count == 1 ? " idle stream" : " idle streams") +
                             " on it and free it, with the recording and polling of events.",
              .needs = {Capability::memory}});
  }
  for (const int count : {1, 10, 100, 1000, 10'000}) {
    const auto n = std::to_string(count);
    add_case({.run = [count](Case& c) { with_pending(c, count); },
              .name = "memory/pending/" + n,
              .description = "Host time of a cached allocate and free while " + n +
                             (count == 1 ? " free waits" : " frees wait") + " for a gated stream.",
              .needs = {Capability::memory, Capability::gates},
              .unless = [count](Device device) -> std::optional<std::string> {
                const bool unbounded = device.backend().has_unbounded_queues();
                if (unbounded || count <= Gate::depth(device)) return std::nullopt;
                return "that many records might fill the queue behind a gate";
              }});
  }
  const auto add_history = [](const std::string& name, const std::string& how,
                              HistoryOptions options) {
    options.max_entries = 256;
    add_case({.run = [options](Case& c) { with_history(c, options); },
              .name = "memory/history/" + name,
              .description = "Host time of a cached allocate and free with the history " + how,
              .needs = {Capability::memory}});
  };
  add_history("off", "off.", {.enabled = HistoryOptions::Enabled::off});
  add_history("on", "on, without stacks.", {.context = HistoryOptions::Context::none});
  add_history("stacks", "on, and a native stack for each.", {});
  return true;
}();

}  // namespace
}  // namespace streamgauge::bench
