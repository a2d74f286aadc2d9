// Rules about stream priorities. A priority is only a hint, so no rule tests its effect on
// scheduling.
#include <fmt/format.h>

#include "checker/trial.h"

namespace streamgauge::check {
namespace {

void expect_priority(const Stream& stream, int expected) {
  const int priority = stream.raw().priority();
  Trial::expect(priority == expected, fmt::format("{} has priority {}", stream.name(), expected),
                fmt::format("it has {}", priority));
}

STREAMGAUGE_RULE("prio.range",
                 "A lower number means a higher priority, and the default of 0 is in range.") {
  const auto [least, greatest] = t.device().priority_range();
  const auto range =
      fmt::format("the lowest priority is {} and the highest is {}", least, greatest);
  t.expect(greatest <= least, "a smaller number is a higher priority",
           "the range is inverted: " + range);
  t.expect(greatest <= 0 && 0 <= least, "highest priority <= 0 <= lowest priority", range);
  expect_priority(t.stream(), 0);
  t.remark(range);
}

STREAMGAUGE_RULE("prio.kept", "A stream reports the priority that it was given.") {
  t.need(Capability::priorities);
  const auto [least, greatest] = t.device().priority_range();
  for (const int priority : {least, (least + greatest) / 2, greatest}) {
    expect_priority(t.stream({.priority = priority}), priority);
  }
}

STREAMGAUGE_RULE("prio.clamp", "A priority out of range is clamped, not rejected.") {
  const auto [least, greatest] = t.device().priority_range();
  if (greatest > least) t.need(Capability::priorities);  // prio.range reports an inverted range.
  expect_priority(t.stream({.priority = 1000}), least);
  expect_priority(t.stream({.priority = -1000}), greatest);
}

STREAMGAUGE_RULE("prio.waits",
                 "A high-priority stream still honours its wait on a low-priority stream.") {
  t.need(Capability::priorities);
  const auto [least, greatest] = t.device().priority_range();
  const auto a = t.stream({.priority = least});
  const auto b = t.stream({.priority = greatest});
  Gate gate{a};
  a.mark(1);
  b.wait(a);
  b.mark(2);
  t.expect_nothing_ran();
  gate.open();
  b.synchronize();
  t.expect_marks({1, 2});
}

}  // namespace
}  // namespace streamgauge::check
