#include <algorithm>
#include <chrono>
#include <cstdint>
#include <list>
#include <span>
#include <vector>

#include "on_device.h"

namespace streamgauge {
namespace {

using namespace std::chrono_literals;

using ProbeTest = OnDevice;
ON_BACKENDS(ProbeTest, "cuda", "host", "immediate");

TEST_P(ProbeTest, FillsAndCopiesExactlyTheGivenBytes) {
  const Stream stream{device()};
  const Buffer on_device{device(), 100};
  const Buffer on_host{device(), 100, Memory::host};
  stream.launch(probe::Fill{on_device.data(), 1, 100});
  stream.launch(probe::Fill{on_device.data(), 7, 30});
  stream.launch(probe::Copy{on_host.data(), on_device.data(), 100});
  stream.synchronize();
  const std::span bytes{on_host.data(), on_host.size()};
  EXPECT_EQ(std::ranges::count(bytes.first(30), std::byte{7}), 30);
  EXPECT_EQ(std::ranges::count(bytes.last(70), std::byte{1}), 70);
}

TEST_P(ProbeTest, AnImpossibleBufferIsAnError) {
  for (const std::size_t bytes : {SIZE_MAX, SIZE_MAX - 255, std::size_t{1} << 62}) {
    for (const Memory memory : {Memory::device, Memory::host}) {
      EXPECT_THROW((Buffer{device(), bytes, memory}), Error) << bytes;
    }
  }
}

TEST_P(ProbeTest, AFullLogRejectsMarksAndKeepsItsEntries) {
  const Stream stream{device()};
  Log log{device()};
  std::vector<int> expected;
  for (std::uint16_t i = 0; i < probe::LogState::capacity; ++i) {
    log.mark(stream, i);
    expected.push_back(i);
  }
  EXPECT_TRUE(fails(Cause::misuse, "1023", [&] { log.mark(stream, 0); }));
  stream.synchronize();
  EXPECT_EQ(log.entries(), expected);
}

TEST(Gate, IsRefusedWhereWorkRunsInTheCaller) {
  EXPECT_TRUE(fails(Cause::unsupported, "runs in the caller",
                    [] { const Gate gate{Stream{Device{"immediate"}}}; }));
}

using GateTest = OnDevice;
ON_BACKENDS(GateTest, "cuda", "host");

TEST_P(GateTest, HoldsWorkUntilItIsDestroyed) {
  const Stream stream{device()};
  Log log{device()};
  {
    const Gate gate{stream};
    log.mark(stream, 1);
    while (!gate.entered()) ASSERT_FALSE(stream.query());
    EXPECT_TRUE(log.entries().empty());
    EXPECT_FALSE(gate.timed_out());
  }
  stream.synchronize();
  EXPECT_EQ(log.entries(), std::vector{1});
}

TEST_P(GateTest, TimesOutAtItsDeadlineAndThrows) {
  const Stream stream{device()};
  Gate first{stream};  // keeps the short deadline from starting during the launch
  Gate gate{stream, 1ms};
  first.open();
  stream.synchronize();
  EXPECT_TRUE(fails(Cause::gate_timeout, "deadline", [&] { gate.open(); }));
}

TEST_P(GateTest, QueuesDepthOperationsWithoutBlocking) {
  const Stream stream{device()};
  Gate gate{stream};
  for (int i = 0; i < Gate::depth(device()); ++i) stream.launch();
  EXPECT_NO_THROW(gate.open());
  stream.synchronize();
}

TEST_P(GateTest, LogDroppedWithPendingMarksDoesNotLeakIntoAnother) {
  const Stream stream{device()};
  Gate gate{stream};
  Log{device()}.mark(stream, 1);
  std::list<Log> others;
  for (int i = 0; i < 100; ++i) others.emplace_back(device());  // more than one slab holds
  gate.open();
  stream.synchronize();
  for (const auto& log : others) EXPECT_TRUE(log.entries().empty());
}

}  // namespace
}  // namespace streamgauge
