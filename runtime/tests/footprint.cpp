// Checks that the host back end avoids allocations, memory growth, system calls and shared writes.
// It is a separate program because it replaces operator new.
//
//   host-footprint [OPERATIONS]
#include <gtest/gtest.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <streamgauge/streamgauge.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

std::atomic<long> allocations{0};
std::atomic<long> live_bytes{0};
long operations = 1'000'000;

void* counted(void* block) {
  if (block == nullptr) throw std::bad_alloc{};
  ++allocations;
  live_bytes += static_cast<long>(malloc_usable_size(block));
  return block;
}

void release(void* block) noexcept {
  live_bytes -= static_cast<long>(malloc_usable_size(block));
  std::free(block);
}

}  // namespace

void* operator new(std::size_t bytes) { return counted(std::malloc(bytes)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return counted(memalign(static_cast<std::size_t>(alignment), bytes));
}
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { release(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { release(block); }
void operator delete(void* block, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  release(block);
}

namespace streamgauge {
namespace {

// The word after `key` in a file such as /proc/self/status.
std::string field(const std::filesystem::path& file, const std::string& key) {
  std::ifstream words{file};
  std::string word;
  while (words >> word && word != key) {
  }
  return words >> word ? word : "";
}

bool all_workers_sleep() {
  return std::ranges::all_of(std::filesystem::directory_iterator{"/proc/self/task"},
                             [](auto& task) {
                               return task.path().filename() == std::to_string(gettid()) ||
                                      field(task.path() / "status", "State:") == "S";
                             });
}

double cpu_microseconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return (1e6 * static_cast<double>(now.tv_sec)) + (1e-3 * static_cast<double>(now.tv_nsec));
}

// Runs `calls` in a child whose heap is read-only and that may make no system call.
template <class Calls>
[[noreturn]] void run_confined(Calls calls) {
  std::ifstream maps{"/proc/self/maps"};
  std::vector<std::pair<void*, void*>> heap;
  for (std::string line; std::getline(maps, line);) {
    if (!line.ends_with("[heap]")) continue;
    auto& [begin, end] = heap.emplace_back();
    std::istringstream range{line};
    (range >> begin).ignore() >> end;
  }
  for (const auto& [begin, end] : heap) {
    mprotect(begin, static_cast<char*>(end) - static_cast<char*>(begin), PROT_READ);
  }
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
  calls();
  syscall(SYS_exit, 0);
  std::abort();
}

TEST(HostDeathTest, QueriesAndIdleSynchronizesMakeNoSystemCallAndNoSharedWrite) {
  const Stream idle{Device{"host"}};
  const Stream busy{idle.device()};
  const Event complete{idle.device()};
  const Event pending{idle.device()};
  idle.launch();
  complete.record(idle);
  idle.synchronize();
  const Gate gate{busy, std::chrono::hours{1}};
  pending.record(busy);
  const auto ask = [&] {
    idle.synchronize();
    complete.synchronize();
    if (!idle.query() || busy.query() || !complete.query() || pending.query()) std::abort();
  };
  EXPECT_EXIT(run_confined(ask), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(run_confined([&] { idle.launch(); }), testing::KilledBySignal(SIGSEGV), "");
  if (prctl(PR_GET_SECCOMP) != 0) GTEST_SKIP() << "system calls cannot be forbidden here";
  EXPECT_EXIT(run_confined(sched_yield), testing::KilledBySignal(SIGKILL), "");
}

TEST(Host, SmallTasksAllocateNothing) {
  const Stream stream{Device{"host"}};
  const Event event{stream.device()};
  const auto allocations_of_bursts = [&](auto task) {
    const long before = allocations;
    for (int burst = 0; burst < 100; ++burst) {
      for (int i = 0; i < 100; ++i) stream.enqueue(task);
      stream.launch();
      event.record(stream);
      event.synchronize();
    }
    return allocations - before;
  };
  {
    const Gate gate{stream};  // the queue gets its second chunk
    for (int i = 0; i < 300; ++i) stream.launch();
  }
  stream.synchronize();
  EXPECT_EQ(allocations_of_bursts([small = std::array<char, 56>{}] { std::ignore = small; }), 0);
  EXPECT_EQ(allocations_of_bursts([large = std::array<char, 57>{}] { std::ignore = large; }),
            10'000);
}

TEST(Host, MemoryStaysFlat) {
  const Stream a{Device{"host"}};
  const Stream b{a.device()};
  const Event untimed{a.device()};
  const Event timed{a.device(), Timing::on};
  const auto live_after = [&](long count) {
    for (long round = 1; round <= count / 8; ++round) {
      a.launch();
      untimed.record(a);
      b.wait(untimed);
      b.enqueue([] {});
      timed.record(b);
      a.wait(b);
      a.query();
      timed.query();
      if (round % 1000 == 0) a.synchronize();
    }
    synchronize(a.device());
    return live_bytes.load();
  };
  const long early = live_after(100'000);
  const long late = live_after(operations);
  std::printf("%ld operations changed the heap by %ld bytes\n", operations, late - early);
  EXPECT_LE(late - early, 2 * 17'000);  // a spare chunk of each queue
}

TEST(Host, AThousandIdleStreamsSleepInLittleMemory) {
  constexpr int count = 1000;
  std::vector<Stream> streams;
  for (int i = 0; i < count; ++i) streams.emplace_back(Device{"host"}).launch();
  synchronize(Device{"host"});
  while (!all_workers_sleep()) std::this_thread::yield();
  const long resident_kb = std::stol(field("/proc/self/status", "VmRSS:"));
  std::printf("%d idle streams: %ld kB resident\n", count, resident_kb);
  EXPECT_LT(resident_kb, 100'000);

  // This is only printed, not asserted: the CPU time from a worker's last task until it sleeps.
  std::vector<double> spent;
  for (const auto& stream : std::span{streams}.first(21)) {
    clockid_t clock{};
    double at_last_task = 0;
    stream.enqueue([&] {
      pthread_getcpuclockid(pthread_self(), &clock);
      at_last_task = cpu_microseconds(clock);
    });
    stream.synchronize();
    while (!all_workers_sleep()) std::this_thread::yield();
    spent.push_back(cpu_microseconds(clock) - at_last_task);
  }
  std::printf("a worker sleeps after at most %.0f us of CPU time\n", std::ranges::max(spent));
}

}  // namespace
}  // namespace streamgauge

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc > 1) operations = std::stol(argv[1]);
  return RUN_ALL_TESTS();
}
