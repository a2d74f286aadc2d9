#include <streamgauge/backend/cpu.h>
#include <streamgauge/error.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <map>

namespace streamgauge {

std::string cpu_model() {
  std::map<std::string, std::string> first_core;
  std::ifstream cpuinfo{"/proc/cpuinfo"};
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    const auto colon = line.find(": ");
    if (colon == std::string::npos) continue;
    first_core[line.substr(0, line.find_first_of("\t:"))] = line.substr(colon + 2);
  }
  if (first_core.contains("model name")) return first_core["model name"];
  // On Arm, Linux reports numeric codes instead of a name.
  if (first_core.contains("CPU part")) {
    return "Arm implementer " + first_core["CPU implementer"] + " part " + first_core["CPU part"];
  }
  return "unknown CPU";
}

void* allocate_on_cpu(std::size_t bytes) {
  void* address = nullptr;
  if (const int code = posix_memalign(&address, 256, bytes); code != 0) {
    throw Error{Cause::out_of_memory,
                "cannot allocate " + std::to_string(bytes) + " bytes of host memory; ask for less",
                code};
  }
  return address;
}

std::uint64_t next_stream_id() noexcept {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}

}  // namespace streamgauge
