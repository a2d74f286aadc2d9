#include <streamgauge/backend/adapter.h>
#include <streamgauge/host/hooks.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

#include "../src/host/placement.h"
#include "on_device.h"

namespace streamgauge {
namespace {

std::uint64_t submitted(const Stream& stream) {
  return static_cast<host::Timeline*>(stream.native_handle())->submitted();
}

TEST(Host, UntimedRecordAndFinishedWaitEnqueueNothing) {
  const Device device{"host"};
  const Stream producer{device};
  const Stream consumer{device};
  const Event event{device};
  producer.launch();
  event.record(producer);
  event.synchronize();
  consumer.wait(event);
  EXPECT_EQ(submitted(producer), 1U);
  EXPECT_EQ(submitted(consumer), 0U);
}

TEST(Host, TasksRunOnAWorkerAtTheStreamsPriority) {
  const Stream stream{Device{"host"}, {.priority = 3}};
  auto thread = std::this_thread::get_id();
  int niceness = 0;
  stream.enqueue([&] {
    thread = std::this_thread::get_id();
    niceness = getpriority(PRIO_PROCESS, 0);
  });
  stream.synchronize();
  EXPECT_NE(thread, std::this_thread::get_id());
  EXPECT_EQ(niceness, std::min(getpriority(PRIO_PROCESS, 0) + 3, 19));
}

TEST(Host, WorkerEndsOnceItsStreamIsDroppedAndDrained) {
  std::uint64_t id = 0;
  {
    const Stream stream{Device{"host"}};
    id = stream.id();
    stream.enqueue([stream] {});  // the last handle may be dropped by the worker itself
  }
  const auto running = [&] {
    return std::ranges::any_of(host::Timeline::all(), [&](auto& t) { return t->id == id; });
  };
  while (running()) std::this_thread::yield();
  EXPECT_NO_THROW(synchronize(Device{"host"}));
}

TEST(Host, ClosuresDestructorCannotWaitForItsOwnStream) {
  const Stream stream{Device{"host"}};
  bool refused = false;
  const auto on_destruction = [&](void*) {
    refused = fails(Cause::misuse, "inside a host function", [&] { stream.synchronize(); });
  };
  stream.enqueue([owned = std::shared_ptr<void>{nullptr, on_destruction}] {});
  stream.synchronize();
  EXPECT_TRUE(refused);
}

TEST(Host, SettleRunsAllThatCanRunAndNoMore) {
  const Device device{"host"};
  const Stream a{device};
  const Stream b{Device{"host:1"}};
  const Stream c{device};
  Log log{device};
  Gate first{a};
  log.mark(a, 1);
  b.wait(a);
  log.mark(b, 2);
  c.wait(b);
  log.mark(c, 3);
  const Gate second{c};
  log.mark(c, 4);
  settle(device);
  EXPECT_TRUE(log.entries().empty());
  first.open();
  settle(device);
  EXPECT_EQ(log.entries(), (std::vector{1, 2, 3}));
}

TEST(Host, AWorkerLeavesItsCoreAndKeepsItsAffinity) {
  cpu_set_t before;
  cpu_set_t after;
  ASSERT_EQ(sched_getaffinity(0, sizeof before, &before), 0);
  if (CPU_COUNT(&before) < 2) GTEST_SKIP() << "there is only one core";
  int elsewhere = 0;
  for (int moves = 0; moves < 9; std::this_thread::yield()) {
    const int core = sched_getcpu();
    if (!host::leave_this_core()) continue;
    ++moves;
    elsewhere += sched_getcpu() != core ? 1 : 0;
  }
  EXPECT_GE(elsewhere, 5);  // not all: the kernel is free to move the thread too
  ASSERT_EQ(sched_getaffinity(0, sizeof after, &after), 0);
  EXPECT_TRUE(CPU_EQUAL(&before, &after));
}

TEST(Host, CounterWakesSleepersWithDifferentTargets) {
  constexpr std::uint64_t last = 2000;
  host::Counter counter;
  std::vector<std::jthread> sleepers;
  for (const std::uint64_t stride : {1, 7, 500}) {
    sleepers.emplace_back([&counter, stride] {
      for (auto target = stride; target <= last; target += stride) {
        counter.sleep_until(target);
        EXPECT_GE(counter.value(), target);
      }
    });
  }
  for (std::uint64_t value = 1; value <= last; ++value) counter.advance_to(value);
}

TEST(HostDeathTest, AForkedProcessCannotWaitForTheParentsStreams) {
  const Stream busy{Device{"host:1"}};
  const Event pending{busy.device(), Timing::off, Waiting::block};
  const Gate gate{busy, std::chrono::minutes{1}};
  pending.record(busy);
  const auto in_child = [&] {
    alarm(30);
    const bool refused = fails(Cause::misuse, "use spawn", [&] { busy.synchronize(); }) &&
                         fails(Cause::misuse, "use spawn", [&] { pending.synchronize(); }) &&
                         fails(Cause::misuse, "use spawn", [&] { synchronize(busy.device()); }) &&
                         fails(Cause::misuse, "use spawn", host::Hooks::settle);
    _exit(refused ? 0 : 1);
  };
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(0), "");
}

TEST(Host, ConcreteTypesWorkAloneAndCheckTheirIndex) {
  host::Stream stream{1};
  host::Event event{1};
  bool ran = false;
  stream.enqueue([&] { ran = true; });
  event.record(stream);
  event.synchronize();
  EXPECT_TRUE(ran);
  EXPECT_EQ(adopt<host::Hooks>(std::move(stream)).device().name(), "host:1");
  EXPECT_TRUE(fails(Cause::bad_device, "host:2", [] { const host::Stream bad{2}; }));
  EXPECT_TRUE(fails(Cause::bad_device, "host:-1", [] { const host::Event bad{-1}; }));
}

}  // namespace
}  // namespace streamgauge
