#include "harness/cores.h"

#include <pthread.h>
#include <streamgauge/backend/interface.h>

#include <algorithm>
#include <fstream>
#include <map>

namespace streamgauge::bench {
namespace {

// The set is empty if the machine has more cores than a cpu_set_t can hold.
cpu_set_t affinity() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return cores;
}

// If there is no limit, cgroup version 2 reports "max" and version 1 reports -1.
std::optional<double> quota_of(const std::string& group) {
  double quota = 0;
  double period = 0;
  std::ifstream{group + "/cpu.max"} >> quota >> period;
  std::ifstream{group + "/cpu.cfs_quota_us"} >> quota;
  std::ifstream{group + "/cpu.cfs_period_us"} >> period;
  return quota > 0 && period > 0 ? std::optional{quota / period} : std::nullopt;
}

}  // namespace

int usable_cores() {
  const cpu_set_t cores = affinity();
  const int count = CPU_COUNT(&cores);
  return count > 0 ? count : static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
}

bool is_gpu(Device device) {
  static std::map<Backend*, std::map<int, bool>> known;
  auto& of_backend = known[&device.backend()];
  if (!of_backend.contains(device.index())) of_backend[device.index()] = device.info().is_gpu;
  return of_backend[device.index()];
}

std::function<int(Device)> for_threads(int count) {
  return [count](Device) { return count; };
}

std::function<int(Device)> for_streams(int count) {
  return [count](Device device) { return is_gpu(device) ? 1 : count; };
}

void pin_to_different_cores(const std::vector<Stream>& streams) {
  const cpu_set_t allowed = affinity();
  if (CPU_COUNT(&allowed) == 0) return;
  // Start at the current core, because other processes are likely to choose the first one too.
  int core = sched_getcpu();
  for (const Stream& stream : streams) {
    if (!stream.device().backend().streams_are_threads()) continue;
    do {
      core = (core + 1) % CPU_SETSIZE;
    } while (!CPU_ISSET(core, &allowed));
    stream.enqueue([core] {
      cpu_set_t one{};
      CPU_SET(core, &one);
      sched_setaffinity(0, sizeof one, &one);
    });
    stream.synchronize();
  }
}

std::optional<double> cpu_quota(const std::string& root) {
  std::optional<double> smallest;
  std::ifstream groups{root + "/proc/self/cgroup"};
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    const std::string mount =
        root + (controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // The limits of all ancestors also apply, and a container sees its own group as the root.
    for (path += '/'; path.find('/') != std::string::npos;) {
      path.erase(path.rfind('/'));
      const auto quota = quota_of(mount + path);
      if (quota && (!smallest || quota < smallest)) smallest = quota;
    }
  }
  return smallest;
}

DedicatedCore::DedicatedCore() : all_{affinity()}, others_{all_} {
  if (CPU_COUNT(&all_) < 2) return;
  const int core = sched_getcpu();
  cpu_set_t ours{};
  CPU_SET(core, &ours);
  CPU_CLR(core, &others_);
  sched_setaffinity(0, sizeof ours, &ours);
}

DedicatedCore::~DedicatedCore() { sched_setaffinity(0, sizeof all_, &all_); }

void DedicatedCore::exclude(std::jthread& thread) const {
  pthread_setaffinity_np(thread.native_handle(), sizeof others_, &others_);
}

}  // namespace streamgauge::bench
