// Tests plugins through the C++ API. scripts/tests/binaries/test_plugins.py tests faulty plugins
// and the rules.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>

#include "on_device.h"

namespace streamgauge {
namespace {

using namespace std::chrono_literals;

TEST(Plugin, LoadsOnceForAnyPathOrName) {
  const auto programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const auto file = programs / "../lib/streamgauge/example.so";
  const Device device{"example:1"};
  EXPECT_EQ(load_plugin(file), "example");
  EXPECT_EQ(load_plugin(std::filesystem::canonical(file)), "example");
  EXPECT_EQ(Device{"example:1"}, device);
  EXPECT_EQ(std::ranges::count(backend_names(), "example"), 1);
}

TEST(Plugin, BareNameIsNotSearchedFor) {
  EXPECT_TRUE(fails(Cause::unavailable, "No such file", [] { load_plugin("libm.so.6"); }));
  EXPECT_TRUE(fails(Cause::bad_device, "example", [] { Device{"../streamgauge/example"}; }));
}

TEST(Plugin, IsNeverTheDefaultDevice) {
  const DeviceGuard guard{Device{"example:1"}};
  std::thread{[] {
    const auto name = current_device().backend().name();
    EXPECT_TRUE(name == "host" || name == "cuda") << name;
    EXPECT_EQ(Device{"example"}.backend().current_index(), 0);
  }}.join();
  EXPECT_EQ(current_device().name(), "example:1");
}

class PluginTest : public OnDevice {
 protected:
  void SetUp() override {
    if (std::ranges::count(backend_names(), GetParam()) == 0) GTEST_SKIP() << "it was not built";
    OnDevice::SetUp();
  }
};
ON_BACKENDS(PluginTest, "example", "opencl");

TEST_P(PluginTest, GateTimesOutWhileALongerOneIsClosed) {
  const Stream long_held{device()};
  const Stream short_held{device()};
  Gate long_gate{long_held, 60s};
  while (!long_gate.entered()) long_held.query();
  Gate lead_in{short_held, 60s};  // otherwise the short gate could time out during its launch
  Gate short_gate{short_held, 1ms};
  lead_in.open();
  short_held.synchronize();
  EXPECT_TRUE(fails(Cause::gate_timeout, "deadline", [&] { short_gate.open(); }));
  EXPECT_FALSE(long_held.query());
  long_gate.open();
  long_held.synchronize();
}

TEST_P(PluginTest, GateThatIsOpenedBeforeItIsReachedHoldsNothing) {
  const Stream stream{device()};
  Gate first{stream, 60s};
  Gate second{stream, 0s};
  second.open();
  first.open();
  stream.synchronize();
  EXPECT_FALSE(second.timed_out());
}

TEST_P(PluginTest, ZeroByteFillsAndCopiesAreAccepted) {
  if (const auto reason = device().lacks(Capability::memory)) GTEST_SKIP() << *reason;
  const Buffer nothing{device(), 0};
  const Buffer one{device(), 1, Memory::host};
  const Stream stream{device()};
  stream.launch(probe::Fill{one.data(), 7, 1});
  stream.launch(probe::Fill{one.data(), 8, 0});
  stream.launch(probe::Copy{one.data(), nothing.data(), 0});
  stream.synchronize();
  EXPECT_EQ(*one.data(), std::byte{7});
}

}  // namespace
}  // namespace streamgauge
