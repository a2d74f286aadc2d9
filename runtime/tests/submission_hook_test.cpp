#include <streamgauge/submission_hook.h>

#include <thread>
#include <utility>
#include <vector>

#include "on_device.h"

namespace streamgauge {
namespace {

using Kind = Submission::Kind;

class Hook : public OnDevice {};
ON_BACKENDS(Hook, "cuda", "host", "immediate", "example", "opencl");

TEST_P(Hook, ReportsEachSubmissionButNotItsOwn) {
  const Stream a{device()};
  const Stream b{device()};
  std::vector<std::pair<Kind, Stream>> seen;
  {
    const SubmissionHook hook{device(), [&](const Submission& submission) {
                                seen.emplace_back(submission.kind, submission.stream);
                                submission.stream.launch();
                              }};
    a.launch();
    b.wait(a);
    std::thread{[&] { b.enqueue([] {}); }}.join();
  }
  a.launch();
  synchronize(device());
  const decltype(seen) expected{{Kind::before_work, a},  {Kind::after_work, a},
                                {Kind::after_record, a}, {Kind::before_wait, b},
                                {Kind::before_work, b},  {Kind::after_work, b}};
  EXPECT_TRUE(seen == expected);
}

TEST_P(Hook, ReportsOtherDevicesOnlyOnItsOwnThread) {
  const Stream elsewhere{Device{"host:1"}};
  int count = 0;
  const SubmissionHook hook{device(), [&](const Submission& /*submission*/) { ++count; }};
  std::thread{[&] { elsewhere.launch(); }}.join();
  EXPECT_EQ(count, 0);
  elsewhere.launch();
  EXPECT_EQ(count, 2);
}

}  // namespace
}  // namespace streamgauge
