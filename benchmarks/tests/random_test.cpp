#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "checker/shrink.h"
#include "semantics/random/model.h"
#include "semantics/random/program.h"

namespace streamgauge::check::random {
namespace {

Operation on(Action action, int stream, int event = 0) { return {action, 0, stream, event}; }

Set set_of(std::initializer_list<int> places) {
  Set set;
  for (const int position : places) set.set(position);
  return set;
}

TEST(RandomProgram, DependsOnlyOnItsSeedAndUsesEveryAction) {
  EXPECT_EQ(generate(7, longest_program), generate(7, longest_program));
  EXPECT_NE(generate(7, longest_program), generate(8, longest_program));
  std::set<Action> actions;
  for (const auto& operation : generate(7, 2000)) actions.insert(operation.action);
  EXPECT_EQ(actions.size(), static_cast<std::size_t>(Action::open) + 1);
}

TEST(RandomProgram, ShrinksToWhatTheFailureNeeds) {
  const auto fails = [](const Program& program) {
    const auto record = std::ranges::find(program, Action::record, &Operation::action);
    return std::ranges::count(record, program.end(), Action::wait, &Operation::action) >= 2;
  };
  const Program shrunk = shrink(generate(1, longest_program), fails);
  EXPECT_EQ(shrunk.size(), 3U);
  EXPECT_TRUE(fails(shrunk));
}

TEST(RandomModel, WaitBindsToTheLatestRecord) {
  const auto model = interpret(
      {on(Action::launch, 0), on(Action::record, 0), on(Action::wait, 1), on(Action::launch, 0),
       on(Action::record, 0), on(Action::launch, 1), on(Action::query_event, 0)},
      {true, true});
  EXPECT_EQ(model.steps[5].past, set_of({0}));
  EXPECT_EQ(model.steps[6].past, set_of({0, 3}));
  EXPECT_TRUE(model.steps[4].after[2]) << "a record may not race with a wait on its event";
}

TEST(RandomModel, DestroyReplacesAnObjectWithANewOne) {
  const auto model = interpret(
      {on(Action::launch, 2), on(Action::destroy_stream, 2), on(Action::launch, 2)}, {true, true});
  EXPECT_EQ(model.steps[2].past, Set{});
  EXPECT_EQ(model.steps[2].stream, stream_count);
}

TEST(RandomModel, LeavesOutASynchronizeThatCouldDeadlock) {
  const Program program{on(Action::close, 0), on(Action::synchronize_stream, 0),
                        on(Action::synchronize_stream, 1), on(Action::open, 0),
                        on(Action::synchronize_stream, 0)};
  const auto with_overlap = interpret(program, {true, true});
  EXPECT_FALSE(with_overlap.steps[1].active);
  EXPECT_TRUE(with_overlap.steps[2].active);
  EXPECT_TRUE(with_overlap.steps[4].active);
  EXPECT_FALSE(interpret(program, {true, false}).steps[2].active);
}

TEST(RandomModel, KeepsAGateBehindEarlierSynchronizesWithoutOverlap) {
  const Program program{on(Action::synchronize_stream, 0), on(Action::close, 1)};
  EXPECT_FALSE(interpret(program, {true, true}).steps[1].after[0]);
  EXPECT_TRUE(interpret(program, {true, false}).steps[1].after[0]);
}

}  // namespace
}  // namespace streamgauge::check::random
