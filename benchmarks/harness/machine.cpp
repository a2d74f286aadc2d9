#include "harness/machine.h"

#include <fmt/format.h>
#include <streamgauge/backend/cpu.h>
#include <streamgauge/detail/build.h>
#include <sys/utsname.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <array>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "harness/cores.h"

namespace streamgauge::bench {
namespace {

// Returns the rest of the first line that starts with `prefix`, or "unknown".
std::string read_line(const std::string& path, std::string_view prefix = "") {
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(prefix)) return line.substr(prefix.size());
  }
  return "unknown";
}

std::string hypervisor() {
#if defined(__x86_64__)
  unsigned eax = 0;
  std::array<unsigned, 4> vendor{};  // Twelve characters and a null terminator.
  __cpuid(1, eax, vendor[0], vendor[1], vendor[2]);
  if ((vendor[1] >> 31U) == 0) return "none";
  __cpuid(0x40000000, eax, vendor[0], vendor[1], vendor[2]);
  return reinterpret_cast<const char*>(vendor.data());
#else
  return read_line("/sys/hypervisor/type");
#endif
}

std::string kernel() {
  utsname system{};
  if (uname(&system) != 0) return "unknown";
  return fmt::format("{} {} {}", system.sysname, system.release, system.machine);
}

}  // namespace

std::vector<std::pair<std::string, std::string>> describe_machine(Device device) {
  const DeviceInfo info = device.info();
  const auto affinity = read_line("/proc/self/status", "Cpus_allowed_list:\t");
  const auto first_cpu = affinity.substr(0, affinity.find_first_of(",-"));
  const auto quota = cpu_quota();

  std::vector<std::pair<std::string, std::string>> facts{
      {"streamgauge_format", "1"},
      {"streamgauge_version", build.version},
      {"commit", build.commit},
      {"dirty", build.dirty},
      {"compiler", build.compiler},
      {"build_type", build.type},
      {"benchmark_version", build.benchmark_version},
      {"device", device.name()},
      {"device_name", info.name},
      {"device_kind", info.is_gpu ? "gpu" : "cpu"},
      {"cpu_model", cpu_model()},
      {"cpu_affinity", affinity},
      {"cpu_quota", quota ? fmt::format("{:g}", *quota) : "none"},
      {"cpu_governor",
       read_line("/sys/devices/system/cpu/cpu" + first_cpu + "/cpufreq/scaling_governor")},
      {"hypervisor", hypervisor()},
      {"kernel", kernel()},
  };
  facts.insert(facts.end(), info.facts.begin(), info.facts.end());
  for (const char* variable : {"CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_LAUNCH_BLOCKING",
                               "CUDA_MODULE_LOADING", "CUDA_VISIBLE_DEVICES"}) {
    const char* const value = std::getenv(variable);
    facts.emplace_back(variable, value != nullptr ? value : "unset");
  }
  return facts;
}

}  // namespace streamgauge::bench
