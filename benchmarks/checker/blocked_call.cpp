#include "checker/blocked_call.h"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <fstream>
#include <memory>
#include <string>
#include <utility>

namespace streamgauge::check {
namespace {

using namespace std::chrono_literals;

struct ThreadIdentity {
  long id;
  clockid_t cpu_clock;
};

bool is_asleep(long thread) {
  std::string stat;
  std::getline(std::ifstream{fmt::format("/proc/self/task/{}/stat", thread)}, stat);
  const auto after_name = stat.rfind(") ");
  return after_name != std::string::npos && stat[after_name + 2] == 'S';
}

std::chrono::nanoseconds cpu_time(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace

BlockedCall::BlockedCall(std::function<void()> call) {
  const auto started = std::make_shared<std::promise<ThreadIdentity>>();
  result_ = std::async(std::launch::async, [started, call = std::move(call)] {
    ThreadIdentity self{syscall(SYS_gettid), {}};
    pthread_getcpuclockid(pthread_self(), &self.cpu_clock);
    started->set_value(self);
    call();
  });
  const auto [thread, cpu_clock] = started->get_future().get();
  // The time limit is for sandboxes that report neither a thread's state nor its CPU time.
  const auto limit = std::chrono::steady_clock::now() + 250ms;
  while (result_.wait_for(100us) != std::future_status::ready && !is_asleep(thread) &&
         cpu_time(cpu_clock) < 5ms && std::chrono::steady_clock::now() < limit) {
  }
}

bool BlockedCall::has_returned() const { return result_.wait_for(0s) == std::future_status::ready; }

}  // namespace streamgauge::check
