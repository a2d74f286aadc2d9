// Tests the C++ API of the history. scripts/tests/runtime/test_memory.py tests the snapshot files.
#include <streamgauge/allocator.h>

#include <algorithm>
#include <string>
#include <vector>

#include "on_device.h"

namespace streamgauge {
namespace {

using Context = HistoryOptions::Context;
using Enabled = HistoryOptions::Enabled;
using enum TraceEntry::Action;

class History : public testing::Test {
 protected:
  template <class Field>
  std::vector<Field> traced(Field TraceEntry::* field) const {
    std::vector<Field> values;
    for (const auto& entry : allocator.snapshot().trace) values.push_back(entry.*field);
    return values;
  }

  const Device device{"host"};
  Allocator allocator{device};
  const Stream a{device};
  const Stream b{device};
};

TEST_F(History, RecordsEveryActionInOrder) {
  allocator.record_history();
  allocator.set_limit(3000);
  allocator.allocate(1000, a).record_stream(b);
  EXPECT_EQ(allocator.snapshot().segments.at(0).blocks.at(0).state, BlockState::pending_free);
  EXPECT_THROW(allocator.allocate(4000, b), Error);
  EXPECT_EQ(traced(&TraceEntry::action),
            (std::vector{segment_alloc, alloc, free_requested, free_completed, segment_free, oom}));
  EXPECT_EQ(traced(&TraceEntry::size),
            (std::vector<std::size_t>{2560, 1000, 1000, 1000, 2560, 4000}));
  EXPECT_EQ(traced(&TraceEntry::stream),
            (std::vector{a.id(), a.id(), a.id(), a.id(), a.id(), b.id()}));
}

TEST_F(History, KeepsTheNewestEntriesUntilClearedOrStopped) {
  allocator.record_history({.max_entries = 4});
  for (const std::size_t bytes : {1, 2, 3}) allocator.allocate(bytes, a);
  EXPECT_EQ(traced(&TraceEntry::size), (std::vector<std::size_t>{2, 3, 3, 3}));
  allocator.record_history({.max_entries = 1});
  EXPECT_EQ(traced(&TraceEntry::action), std::vector{free_completed});
  allocator.record_history({.clear_history = true});
  EXPECT_TRUE(allocator.snapshot().trace.empty());
  allocator.allocate(1, a);
  allocator.record_history({.enabled = Enabled::off});
  allocator.allocate(1, a);
  EXPECT_TRUE(allocator.snapshot().trace.empty());
  EXPECT_TRUE(
      fails(Cause::misuse, "at least 1", [] { record_memory_history({.max_entries = 0}); }));
}

TEST_F(History, EachContextAddsStacks) {
  const auto with_stacks = [&](Enabled enabled, Context context) {
    allocator.record_history({.enabled = enabled, .context = context, .clear_history = true});
    const auto held = allocator.allocate(1, a);
    allocator.allocate(1, a);
    const auto snapshot = allocator.snapshot();
    std::string found = snapshot.segments.at(0).blocks.at(0).stack ? "block" : "";
    for (const auto& entry : snapshot.trace) {
      if (entry.stack && entry.action == alloc && found == "block") found += " alloc";
      if (entry.stack && entry.action == free_requested) found += " free";
    }
    return found;
  };
  EXPECT_EQ(with_stacks(Enabled::off, Context::all), "");
  EXPECT_EQ(with_stacks(Enabled::state, Context::all), "block");
  EXPECT_EQ(with_stacks(Enabled::all, Context::none), "");
  EXPECT_EQ(with_stacks(Enabled::all, Context::state), "block");
  EXPECT_EQ(with_stacks(Enabled::all, Context::alloc), "block alloc");
  EXPECT_EQ(with_stacks(Enabled::all, Context::all), "block alloc free");
}

TEST_F(History, NativeFramesComeBeforeScriptFrames) {
  const auto script = [] {
    return std::make_shared<const std::vector<Frame>>(1, Frame{"train.py", 7, "step"});
  };
  const auto frames = [&](HistoryOptions::Stacks stacks) {
    allocator.record_history({.stacks = stacks, .script_stack = script});
    const auto held = allocator.allocate(1, a);
    return allocator.snapshot().trace.back().stack->frames();
  };
  EXPECT_EQ(frames(HistoryOptions::Stacks::script).size(), 1U);
  const auto all = frames(HistoryOptions::Stacks::all);
  EXPECT_EQ(all.back().name, "step");
  EXPECT_TRUE(std::ranges::any_of(all, [](auto& f) { return f.filename.ends_with("-tests"); }));
}

TEST(ProcessHistory, AppliesToAllocatorsCreatedLater) {
  record_memory_history({.clear_history = true});
  allocate(1, Stream{Device{"host:1"}});
  const auto snapshots = memory_snapshot(Device{"host:0"});
  record_memory_history({.enabled = Enabled::off});
  EXPECT_TRUE(snapshots.at(0).trace.empty());
  EXPECT_EQ(snapshots.at(1).trace.size(), 4U);
}

}  // namespace
}  // namespace streamgauge
