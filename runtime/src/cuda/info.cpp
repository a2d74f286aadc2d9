#include <streamgauge/cuda/driver.h>
#include <streamgauge/cuda/hooks.h>

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "nvml.h"

namespace streamgauge::cuda {
namespace {

std::string version(cudaError_t (*get)(int*), const char* call) {
  int number = 0;
  check(get(&number), call);
  return std::to_string(number / 1000) + '.' + std::to_string(number % 1000 / 10);
}

// Formats the UUID as nvidia-smi does.
std::string to_string(const cudaUUID_t& uuid) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = "GPU";
  for (std::size_t i = 0; i < sizeof uuid.bytes; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<unsigned char>(uuid.bytes[i]);
    text += {digits[byte / 16], digits[byte % 16]};
  }
  return text;
}

const char* wait_policy() {
  unsigned flags = 0;
  check(cudaGetDeviceFlags(&flags), "cudaGetDeviceFlags");
  switch (flags & cudaDeviceScheduleMask) {
    case cudaDeviceScheduleSpin: return "spin";
    case cudaDeviceScheduleYield: return "yield";
    case cudaDeviceScheduleBlockingSync: return "block";
    default: return "auto";
  }
}

// Returns std::nullopt if the driver is older than CUDA 12.3, which added this attribute.
std::optional<bool> uses_mps(int index) {
  // This is cudaDevAttrMpsEnabled, which older toolkits do not define.
  const auto mps_enabled = static_cast<cudaDeviceAttr>(133);
  int value = 0;
  const cudaError_t status = cudaDeviceGetAttribute(&value, mps_enabled, index);
  forget(status);
  return status == cudaSuccess ? std::optional{value != 0} : std::nullopt;
}

// Whether the device has a primary context. This does not create one.
bool has_context(int index) {
  CUdevice device = 0;
  unsigned flags = 0;
  int active = 0;
  DriverFunction<PFN_cuDeviceGet_v2000>{"cuDeviceGet"}(&device, index);
  DriverFunction<PFN_cuDevicePrimaryCtxGetState_v7000>{"cuDevicePrimaryCtxGetState"}(device, &flags,
                                                                                     &active);
  return active != 0;
}

}  // namespace

DeviceInfo Hooks::info(int index) {
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, index), "cudaGetDeviceProperties");
  DeviceInfo info{
      gpu.name,
      true,
      {{"gpu_uuid", to_string(gpu.uuid)},
       {"compute_capability", std::to_string(gpu.major) + '.' + std::to_string(gpu.minor)},
       {"cuda_driver", version(cudaDriverGetVersion, "cudaDriverGetVersion")},
       {"cuda_runtime", version(cudaRuntimeGetVersion, "cudaRuntimeGetVersion")}}};
  info.facts.emplace_back("display_watchdog", has_watchdog(index) ? "on" : "off");
  if (const auto mps = uses_mps(index)) info.facts.emplace_back("mps", *mps ? "on" : "off");
  // Switching to another device would create a context there, just to describe it.
  if (current_index() == index) info.facts.emplace_back("wait_policy", wait_policy());

  std::array<char, 32> bus_id{};
  check(cudaDeviceGetPCIBusId(bus_id.data(), bus_id.size(), index), "cudaDeviceGetPCIBusId");
  add_nvml_facts(bus_id.data(), has_context(index), info);
  return info;
}

}  // namespace streamgauge::cuda
