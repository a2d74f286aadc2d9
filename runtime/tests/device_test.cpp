#include <streamgauge/backend/adapter.h>
#include <streamgauge/immediate/hooks.h>

#include <cstdint>
#include <cstdlib>
#include <limits>
#include <memory>
#include <optional>
#include <thread>

#include "on_device.h"

namespace streamgauge {
namespace {

TEST(DeviceName, RoundTripsAndDefaultsToIndexZero) {
  EXPECT_EQ(Device{"host:1"}.name(), "host:1");
  EXPECT_EQ(Device{"host"}, Device{"host:0"});
  EXPECT_NE(Device{"host:0"}, Device{"immediate:0"});
  EXPECT_EQ(devices("host").size(), 2U);
}

TEST(DeviceName, UnknownBackEndListsTheKnownOnes) {
  for (const char* name : {"", "gpu", "HOST:0", " host", ":0"}) {
    EXPECT_TRUE(fails(Cause::bad_device, "cuda, host, immediate", [&] { Device{name}; })) << name;
  }
}

TEST(DeviceName, MalformedIndexIsRefused) {
  for (const char* name : {"host:", "host:x", "host:0:0", "host:1.0", "host: 1", "host:+1",
                           "host:99999999999999999999"}) {
    EXPECT_TRUE(fails(Cause::bad_device, "no valid index", [&] { Device{name}; })) << name;
  }
}

TEST(DeviceName, IndexIsCheckedOnBothSidesBeforeItIsNarrowed) {
  for (const char* name : {"host:-1", "host:2", "host:4294967296"}) {
    EXPECT_TRUE(fails(Cause::bad_device, "use host:0 to host:1", [&] { Device{name}; })) << name;
  }
}

TEST(DeviceName, MissingCudaSaysWhatToDo) {
  try {
    EXPECT_TRUE(Device{"cuda"}.info().is_gpu);
  } catch (const Error&) {
    EXPECT_TRUE(fails(Cause::unavailable, "--device host", [] { Device{"cuda"}; }));
    EXPECT_EQ(current_device().backend().name(), "host");
  }
}

TEST(Backends, CannotBeMixed) {
  const Stream stream{Device{"host"}};
  const Device other{"immediate"};
  const Event event{other, Timing::on};
  const auto refused = [](auto call) { return fails(Cause::wrong_device, "immediate:0", call); };
  EXPECT_TRUE(refused([&] { event.record(stream); }));
  EXPECT_TRUE(refused([&] { stream.wait(event); }));
  EXPECT_TRUE(refused([&] { stream.wait(Stream{other}); }));
  EXPECT_TRUE(refused([&] { elapsed(event, Event{stream.device(), Timing::on}); }));
  EXPECT_TRUE(refused([&] { Log{other}.mark(stream, 1); }));
  EXPECT_TRUE(refused([&] { concrete<immediate::Hooks>(stream); }));
}

TEST(Backends, OptionalMethodsHaveDefaults) {
  const Device device{"immediate"};  // its hooks define none of them
  Backend& backend = device.backend();
  EXPECT_FALSE(backend.streams_are_threads());
  EXPECT_FALSE(backend.has_unbounded_queues());
  EXPECT_FALSE(backend.has_cuda_streams());
  EXPECT_EQ(backend.gate_limit(0), std::nullopt);
  EXPECT_EQ(backend.borrow_stream(device, nullptr), nullptr);
  EXPECT_FALSE(Stream{device}.interface().is_per_thread());
}

TEST(Backends, NameCannotBeTakenTwice) {
  EXPECT_TRUE(fails(Cause::misuse, "already registered",
                    [] { register_backend("host", backend_of<immediate::Hooks>); }));
}

TEST(Guard, RestoresEveryBackEndThatItTouched) {
  const DeviceGuard outer{Device{"host:1"}};
  {
    const DeviceGuard middle{Device{"immediate"}};
    {
      const StreamGuard inner{Stream{Device{"host:0"}}};
      EXPECT_EQ(current_device().name(), "host:0");
      EXPECT_NE(current_stream(), default_stream());
    }
    EXPECT_EQ(current_device().name(), "immediate:0");
  }
  EXPECT_EQ(current_device().name(), "host:1");
  EXPECT_EQ(current_stream(Device{"host:0"}), default_stream(Device{"host:0"}));
}

TEST(Synchronize, LeavesTheCurrentDeviceAlone) {
  const DeviceGuard guard{Device{"host:1"}};
  synchronize(Device{"host:0"});
  synchronize(Device{"immediate"});
  synchronize(0);
  EXPECT_EQ(current_device().name(), "host:1");
}

TEST(CurrentStreamDeathTest, IsStillThereAtExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_with_a_current_stream = [] {
    const Stream stream{Device{"immediate"}};
    static const auto id = stream.id();
    set_current_stream(stream);
    std::atexit([] { std::_Exit(current_stream(Device{"immediate"}).id() == id ? 7 : 1); });
  };
  EXPECT_EXIT((exit_with_a_current_stream(), std::exit(0)), testing::ExitedWithCode(7), "");
}

TEST(CurrentStream, IsReleasedWhenItsThreadEnds) {
  std::weak_ptr<StreamInterface> watch;
  std::thread{[&] {
    const Device device{"immediate"};
    const auto stream = device.backend().make_stream(device, {});
    watch = stream;
    set_current_stream(Stream{stream});
  }}.join();
  EXPECT_TRUE(watch.expired());
}

using DeviceTest = OnDevice;
ON_BACKENDS(DeviceTest, "cuda", "host", "immediate");

TEST_P(DeviceTest, SynchronizeDefaultsToTheCurrentDevice) {
  const DeviceGuard guard{device()};
  const Stream stream{device()};
  int done = 0;
  stream.enqueue([&] { ++done; });
  synchronize();
  EXPECT_EQ(done, 1);
  stream.enqueue([&] { ++done; });
  synchronize(-1);
  EXPECT_EQ(done, 2);
}

TEST_P(DeviceTest, SynchronizeRefusesABadIndex) {
  const DeviceGuard guard{device()};
  using Limits = std::numeric_limits<std::int64_t>;
  for (const std::int64_t index : {std::int64_t{-2}, std::int64_t{256}, std::int64_t{0x1'0000'0000},
                                   Limits::min(), Limits::max()}) {
    EXPECT_TRUE(fails(Cause::bad_device, std::to_string(index), [&] { synchronize(index); }));
  }
}

}  // namespace
}  // namespace streamgauge
