#include <array>
#include <exception>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

#include "on_device.h"

namespace streamgauge {
namespace {

using StreamTest = OnDevice;
ON_BACKENDS(StreamTest, "cuda", "host", "immediate");

TEST_P(StreamTest, CopiesAreTheSameStream) {
  const Stream stream{device()};
  const std::vector copies{stream};
  EXPECT_EQ(copies[0], stream);
  EXPECT_NE(Stream{device()}, stream);
  EXPECT_EQ(default_stream(device()), default_stream(device()));
}

TEST_P(StreamTest, RunsEachThreadsFunctionsInOrderAndOneAtATime) {
  constexpr int each = 600;  // crosses several chunks of the host's queue
  const Stream stream{device()};
  std::vector<int> ran;
  const auto submit = [&](int first) {
    for (int i = first; i < first + each; ++i) stream.enqueue([&ran, i] { ran.push_back(i); });
  };
  {
    const std::jthread other{submit, each};
    submit(0);
  }
  stream.synchronize();
  std::array next{0, each};
  for (const int i : ran) ASSERT_EQ(i, next.at(i / each)++);
  EXPECT_EQ(next, (std::array{each, 2 * each}));
}

TEST_P(StreamTest, ReleasesAClosureByTheTimeItHasSynchronized) {
  const Stream stream{device()};
  const auto owned = std::make_shared<Event>(device());
  stream.enqueue([owned] {});
  stream.synchronize();
  EXPECT_EQ(owned.use_count(), 1);
}

TEST_P(StreamTest, NestsTheOriginalException) {
  const Stream stream{device()};
  stream.enqueue([] { throw std::out_of_range{"row 7"}; });
  try {
    stream.synchronize();
    FAIL() << "nothing was thrown";
  } catch (const Error& error) {
    EXPECT_EQ(error.what(), "a host function on " + device().name() + " threw: row 7");
    EXPECT_THROW(std::rethrow_if_nested(error), std::out_of_range);
  }
  EXPECT_TRUE(stream.query());
}

TEST_P(StreamTest, ReportsManyExceptionsInOneError) {
  const Stream stream{device()};
  stream.enqueue([] { throw 42; });  // NOLINT(bugprone-std-exception-baseclass)
  for (int i = 1; i < 10; ++i) stream.enqueue([i] { throw std::runtime_error{std::to_string(i)}; });
  EXPECT_TRUE(fails(Cause::task_failed, "not a std::exception; 1; 2; 3; and 6 more",
                    [&] { stream.synchronize(); }));
  EXPECT_NO_THROW(synchronize(device()));
}

TEST_P(StreamTest, DeviceReportsTheExceptionOfADestroyedStream) {
  Stream{device()}.enqueue([] { throw std::runtime_error{"orphan"}; });
  EXPECT_NO_THROW(Stream{device()}.synchronize());
  EXPECT_TRUE(fails(Cause::task_failed, "orphan", [] { synchronize(device()); }));
  EXPECT_NO_THROW(synchronize(device()));
}

TEST_P(StreamTest, DefaultStreamsHandlesShareTheirExceptions) {
  default_stream(device()).enqueue([] { throw std::runtime_error{"shared"}; });
  EXPECT_TRUE(fails(Cause::task_failed, "shared", [] { default_stream(device()).synchronize(); }));
}

TEST_P(StreamTest, SynchronizingInAHostFunctionIsAnErrorAndNotAHang) {
  const Stream stream{device()};
  const Event event{device()};
  const auto refused = [&](Task function) {
    stream.enqueue(std::move(function));
    return fails(Cause::task_failed, "inside a host function", [&] { stream.synchronize(); });
  };
  EXPECT_TRUE(refused([&] { stream.synchronize(); }));
  EXPECT_TRUE(refused([&] { event.synchronize(); }));
  EXPECT_TRUE(refused([&] { synchronize(stream.device()); }));
}

TEST_P(StreamTest, RefusesAnEmptyTask) {
  EXPECT_TRUE(fails(Cause::misuse, "no function", [] { Stream{device()}.enqueue({}); }));
}

}  // namespace
}  // namespace streamgauge
