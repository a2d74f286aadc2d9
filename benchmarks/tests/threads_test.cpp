// Tests of core pinning, worker threads and CPU time.
#include <gtest/gtest.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "harness/case.h"
#include "harness/cores.h"
#include "harness/cpu_stopwatch.h"
#include "harness/sampler.h"
#include "harness/worker_threads.h"
#include "planted_backend.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// Counts the threads whose affinity shares no core with this thread's.
int threads_kept_away() {
  cpu_set_t ours{};
  sched_getaffinity(0, sizeof ours, &ours);
  int count = 0;
  for (const auto& task : fs::directory_iterator{"/proc/self/task"}) {
    cpu_set_t both{};
    if (sched_getaffinity(std::stoi(task.path().filename()), sizeof both, &both) != 0) continue;
    CPU_AND(&both, &both, &ours);
    count += CPU_COUNT(&both) == 0 ? 1 : 0;
  }
  return count;
}

TEST(PingPong, ThreadsCannotShareACoreAndThePinIsUndone) {
  const int cores = usable_cores();
  if (cores < 2) GTEST_SKIP() << "there is one core";
  int kept_away = 0;
  Plan plan{1us};
  run_case(find_cases("floor/ping_pong").front(), Device{"immediate"}, plan,
           [&](std::int64_t) { kept_away = threads_kept_away(); });
  EXPECT_GE(kept_away, 1);
  EXPECT_EQ(usable_cores(), cores);
}

std::optional<double> quota_with(const std::map<std::string, std::string>& files) {
  const fs::path root = fs::path{testing::TempDir()} / ("cgroup-" + std::to_string(getpid()));
  for (const auto& [name, content] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream{root / name} << content << '\n';
  }
  const auto quota = cpu_quota(root);
  fs::remove_all(root);
  return quota;
}

TEST(CpuQuota, IsTheTightestOfAGroupAndItsAncestors) {
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/pod/job/step"},
                        {"sys/fs/cgroup/pod/job/step/cpu.max", "max 100000"},
                        {"sys/fs/cgroup/pod/job/cpu.max", "400000 100000"},
                        {"sys/fs/cgroup/pod/cpu.max", "75000 50000"}}),
            1.5);
}

TEST(CpuQuota, IsFoundInAContainerWithCgroupVersionOne) {
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            0.5);
}

TEST(CpuQuota, IsAbsentWithoutALimit) {
  EXPECT_EQ(quota_with({}), std::nullopt);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "1:cpu:/\n0::/"},
                        {"sys/fs/cgroup/cpu.max", "max 100000"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            std::nullopt);
}

TEST(WorkerThreads, EachRunsOncePerRoundWithTheDeviceCurrent) {
  const Device device{"host:1"};
  std::vector<int> rounds(3);
  WorkerThreads workers{device, "test", 3,
                        [&](int index) { rounds[index] += current_device() == device; }};
  for (int round = 1; round <= 20; ++round) {
    workers.start();
    workers.finish();
    ASSERT_EQ(rounds, std::vector(3, round));
  }
}

TEST(WorkerThreads, RethrowAFailureAndCanBeDestroyedDuringARound) {
  WorkerThreads workers{Device{"host"}, "test", 2,
                        [](int) { throw std::range_error{"in a worker"}; }};
  workers.start();
  EXPECT_THROW(workers.finish(), std::range_error);
  workers.start();
}

// The reference is the other thread's own clock, which is read later. Between the two reads, that
// thread cannot have used more CPU time than the wall time that passed.
TEST(CpuStopwatch, IncludesAllCpuTimeOfARunningThread) {
  std::jthread other{[](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
    }
  }};
  const DedicatedCore core;
  core.exclude(other);
  clockid_t its_clock{};
  ASSERT_EQ(pthread_getcpuclockid(other.native_handle(), &its_clock), 0);
  CpuStopwatch cpu;
  // Repeat many times, because under load the two threads rarely run simultaneously.
  for (int round = 0; round < 600; ++round) {
    cpu.restart();
    const auto before = planted::cpu_time(its_clock);
    planted::use_cpu(300us);
    const auto read_at = Clock::now();
    const auto [thread, process] = cpu.read();
    const auto used = planted::cpu_time(its_clock) - before;
    const auto since = Clock::now() - read_at;
    ASSERT_GE(thread, 300us);
    ASSERT_GE(process - thread + 100us, used - since);
  }
}

}  // namespace
}  // namespace streamgauge::bench
