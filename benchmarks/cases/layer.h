// The layer family runs the same four operations through each software layer, on the same objects
// and in the same loop. This header is shared by the portable cases and the CUDA-only ones.
#pragma once

#include <streamgauge/backend/adapter.h>

#include <optional>
#include <string_view>

#include "harness/case.h"

namespace streamgauge::bench::layer {

enum class Operation { query, record, wait, synchronize };

struct Fixture {
  explicit Fixture(const Case& c);

  Stream stream;  // This stream has run work and is now idle.
  Stream other;
  Event event;     // The record operation records this on `stream`.
  Event complete;  // This was recorded on `other`.
};

// Times a batch of one operation through one layer, and leaves the fixture's streams idle.
using Batch = Duration (*)(const Fixture&, Operation);

constexpr int calls = 256;  // Each record or wait may use an entry of a finite queue.

// The Batch of a layer. `Calls` is constructed from a Fixture, and has a member function for each
// operation.
template <class Calls>
Duration batch(const Fixture& fixture, Operation operation) {
  const Calls layer{fixture};
  int pending = 0;
  const auto time = [](auto call) {
    call();  // Warm the caches, which the other layer has just used.
    return time_batch(calls, [&](int) { call(); });
  };
  Duration cost{};
  switch (operation) {
    case Operation::query: cost = time([&] { pending += layer.query() ? 0 : 1; }); break;
    case Operation::record: cost = time([&] { layer.record(); }); break;
    case Operation::wait: cost = time([&] { layer.wait(); }); break;
    case Operation::synchronize: cost = time([&] { layer.synchronize(); }); break;
  }
  require(pending == 0, "every query reports completion");
  fixture.stream.synchronize();
  return cost;
}

// The `Calls` for the generic handles, and for a back end's own types.
template <class S, class E>
struct Objects {
  bool query() const { return stream.query(); }
  void record() const { event.record(stream); }
  void wait() const { stream.wait(complete); }
  void synchronize() const { stream.synchronize(); }

  const S& stream;
  E& event;
  const E& complete;
};

template <class Hooks>
struct Concrete : Objects<typename Hooks::Stream, typename Hooks::Event> {
  explicit Concrete(const Fixture& fixture)
      : Concrete::Objects{concrete<Hooks>(fixture.stream), concrete<Hooks>(fixture.event),
                          concrete<Hooks>(fixture.complete)} {}
};

// The axis "operation", whose variants each have an Operation as their object.
Axis operation_axis();

struct LayerAbove {
  Batch batch;
  const char* counter;
};

// Measures the case's operation through one layer. If `above` is given, alternates between the two
// layers, and reports in a counter how much longer the operation takes through that one.
void measure(Case& c, Batch own, const std::optional<LayerAbove>& above = {});

// Lets layer/*/concrete run on a back end. Returns true, so that it can initialise a static.
bool add_concrete(std::string_view backend, Batch batch);

}  // namespace streamgauge::bench::layer
