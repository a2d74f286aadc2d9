// The NVML library comes with the driver, but only some toolkits have its header. So it is loaded
// at run time, and each function's signature is given by the call. Each returns 0 on success.
#include "nvml.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace streamgauge::cuda {
namespace {

constexpr int success = 0;
constexpr int not_supported = 3;
constexpr int function_not_found = 13;
constexpr int sm_clock = 1;
constexpr int memory_clock = 2;

template <class... Arguments>
int nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* const symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) return function_not_found;
  return reinterpret_cast<int (*)(Arguments...)>(symbol)(arguments...);
}

std::string throttle_reasons(unsigned long long mask) {
  constexpr std::array<std::string_view, 9> names{"idle",
                                                  "application clocks",
                                                  "power cap",
                                                  "hardware slowdown",
                                                  "sync boost",
                                                  "software thermal limit",
                                                  "hardware thermal limit",
                                                  "power brake",
                                                  "display clock"};
  std::string reasons;
  for (std::size_t bit = 0; mask != 0; ++bit, mask >>= 1U) {
    if ((mask & 1U) == 0) continue;
    if (!reasons.empty()) reasons += ", ";
    reasons += bit < names.size() ? std::string{names[bit]} : "bit " + std::to_string(bit);
  }
  return reasons.empty() ? "none" : reasons;
}

// NVML's nvmlProcessInfo_t.
struct Process {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

// Returns the process IDs in one of NVML's lists, or std::nullopt if the list is unavailable.
std::optional<std::vector<unsigned>> processes(const char* list, void* card) {
  constexpr unsigned room = 1024;  // far more than the contexts that a GPU can hold
  std::vector<Process> found(room);
  unsigned count = room;
  if (nvml(list, card, &count, found.data()) != success) return std::nullopt;
  std::vector<unsigned> ids(count);
  std::transform(found.begin(), found.begin() + count, ids.begin(), std::mem_fn(&Process::pid));
  return ids;
}

// Counts the other compute processes, graphics processes (such as a desktop) and MPS clients. This
// process cannot be recognized by its ID, because NVML may use another PID namespace. If this
// process is missing from the lists, others may be missing too, so a count of zero is then reported
// as unknown.
std::optional<std::size_t> other_processes(void* card, bool in_use) {
  const std::vector<unsigned> none;
  const auto compute = processes("nvmlDeviceGetComputeRunningProcesses_v3", card);
  if (!compute) return std::nullopt;
  const auto clients = processes("nvmlDeviceGetMPSComputeRunningProcesses_v3", card).value_or(none);
  const auto graphics = processes("nvmlDeviceGetGraphicsRunningProcesses_v3", card).value_or(none);
  const auto not_in = [](const std::vector<unsigned>& list) {
    return [&list](unsigned id) { return std::ranges::count(list, id) == 0; };
  };

  std::size_t computing = std::ranges::count_if(*compute, not_in(clients));
  if (!clients.empty() && computing > 0) --computing;  // the MPS server
  computing += clients.size();
  const std::size_t drawing = std::ranges::count_if(graphics, not_in(*compute));
  const std::size_t own = in_use ? 1 : 0;
  if (computing >= own) return computing - own + drawing;
  return drawing > 0 ? std::optional{drawing} : std::nullopt;
}

// Adds "on" or "off". Where the feature is not supported, it is off.
void add_mode(DeviceInfo& info, const char* key, int status, unsigned mode) {
  if (status != success && status != not_supported) return;
  info.facts.emplace_back(key, status == success && mode != 0 ? "on" : "off");
}

void add_modes(void* card, DeviceInfo& info) {
  unsigned mode = 0;
  unsigned pending_mode = 0;
  int status = nvml("nvmlDeviceGetMigMode", card, &mode, &pending_mode);
  add_mode(info, "mig", status, mode);

  status = nvml("nvmlDeviceGetPersistenceMode", card, &mode);
  // Under WSL this query is unsupported, but Windows keeps the GPU initialized, so it is not "off".
  if (status == success) add_mode(info, "persistence_mode", status, mode);

  struct {  // NVML's nvmlConfComputeSystemState_t
    unsigned environment, feature, developer_tools;
  } confidential{};
  status = nvml("nvmlSystemGetConfComputeState", &confidential);
  add_mode(info, "confidential_computing", status, confidential.feature);
}

void add_card_facts(void* card, bool in_use, DeviceInfo& info) {
  for (const auto& [key, clock] :
       {std::pair{"gpu_sm_clock_mhz", sm_clock}, {"gpu_memory_clock_mhz", memory_clock}}) {
    unsigned megahertz = 0;
    if (nvml("nvmlDeviceGetClockInfo", card, clock, &megahertz) == success) {
      info.facts.emplace_back(key, std::to_string(megahertz));
    }
  }

  unsigned long long mask = 0;
  if (nvml("nvmlDeviceGetCurrentClocksEventReasons", card, &mask) == success ||
      nvml("nvmlDeviceGetCurrentClocksThrottleReasons", card, &mask) == success) {
    info.facts.emplace_back("gpu_throttle_reasons", throttle_reasons(mask));
  }

  add_modes(card, info);
  if (const auto others = other_processes(card, in_use)) {
    info.facts.emplace_back("gpu_other_processes", std::to_string(*others));
  }
}

}  // namespace

void add_nvml_facts(const std::string& pci_bus_id, bool in_use, DeviceInfo& info) {
  if (nvml("nvmlInit_v2") != success) return;
  std::array<char, 80> version{};
  if (nvml("nvmlSystemGetDriverVersion", version.data(), unsigned{version.size()}) == success) {
    info.facts.emplace_back("driver_version", version.data());
  }
  // Look up the card by bus address, because NVML numbers cards differently from CUDA, and a MIG
  // instance has its own UUID.
  void* card = nullptr;
  if (nvml("nvmlDeviceGetHandleByPciBusId_v2", pci_bus_id.c_str(), &card) == success) {
    add_card_facts(card, in_use, info);
  }
  nvml("nvmlShutdown");
}

}  // namespace streamgauge::cuda
