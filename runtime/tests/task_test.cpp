#include <gtest/gtest.h>
#include <streamgauge/task.h>

#include <array>
#include <memory>
#include <utility>

namespace streamgauge {
namespace {

static_assert(sizeof(Task) == 64);

template <std::size_t padding>
void expect_one_call_and_one_destruction() {
  const auto calls = std::make_shared<int>(0);
  Task first{[calls, only_movable = std::make_unique<int>(1),
              unused = std::array<char, padding>{}] { *calls += *only_movable + unused[0]; }};
  Task second{std::move(first)};
  Task third{[calls] { *calls = -1; }};
  third = std::move(second);
  EXPECT_EQ(calls.use_count(), 2);
  third();
  EXPECT_EQ(*calls, 1);
  third.reset();
  EXPECT_FALSE(third);
  EXPECT_EQ(calls.use_count(), 1);
}

TEST(Task, HoldsASmallClosure) { expect_one_call_and_one_destruction<32>(); }

TEST(Task, HoldsALargeClosure) { expect_one_call_and_one_destruction<33>(); }

}  // namespace
}  // namespace streamgauge
