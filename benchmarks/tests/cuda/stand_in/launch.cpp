// Kernels. nvcc's code registers each by name before main, and a launch runs its CPU equivalent.
#include <streamgauge/probe.h>

#include <atomic>
#include <cstdint>
#include <set>
#include <utility>

#include "model.h"
#include "stand_in.h"

using stand_in::api;
using stand_in::Call;
using stand_in::is_set;
namespace probe = streamgauge::probe;

namespace {

std::atomic<std::int64_t> launch_ns{0};
std::atomic<std::int64_t> skipped_ns{0};

std::map<const void*, std::string>& kernel_names() {
  static auto* const names = new std::map<const void*, std::string>;
  return *names;
}

bool is_reachable(Call& call, const probe::Hold& work) {
  return call.find(work.state, sizeof *work.state) != nullptr;
}
bool is_reachable(Call& call, const probe::Mark& work) {
  return call.find(work.log, sizeof *work.log) != nullptr;
}
bool is_reachable(Call& /*call*/, const auto& /*work*/) { return true; }

// The argument is on the caller's stack, so it is copied now.
template <class Work>
std::function<void()> twin(Call& call, const void* argument) {
  const Work work = *static_cast<const Work*>(argument);
  if (!is_reachable(call, work)) return [] { Call::poison(cudaErrorIllegalAddress); };
  return [work] { probe::run(work); };
}

// Kernels that each fill the device run one after another.
std::function<void()> occupy(const void* argument, unsigned threads) {
  return [work = *static_cast<const probe::Spin*>(argument), threads] {
    static auto* const whole_device = new std::mutex;
    std::unique_lock lock{*whole_device, std::defer_lock};
    if (threads >= stand_in::resident_threads) lock.lock();
    probe::run(work);
  };
}

std::function<void()> twin(Call& call, const std::string& name, const void* argument,
                           unsigned threads) {
  if (name == "streamgauge_occupy") return occupy(argument, threads);
  Call::require(threads == 1, cudaErrorNotSupported);
  if (name == "streamgauge_empty") return [] { skipped_ns += launch_ns; };
  if (name == "streamgauge_spin") return twin<probe::Spin>(call, argument);
  if (name == "streamgauge_hold") return twin<probe::Hold>(call, argument);
  if (name == "streamgauge_mark") return twin<probe::Mark>(call, argument);
  Call::undefined("the kernel " + name + " has no twin");
}

// Models the worst case of lazy loading: a kernel's first launch on a device waits for all work
// there.
void load(Call& call, const void* kernel) {
  static auto* const loaded = new std::set<std::pair<int, const void*>>;
  if (is_set("CUDA_MODULE_LOADING", "EAGER")) return;
  if (loaded->emplace(Call::current_device(), kernel).second) call.drain_device();
}

}  // namespace

void stand_in::stretch_launches(std::chrono::nanoseconds length) { launch_ns = length.count(); }

std::chrono::steady_clock::time_point stand_in::device_now() {
  return std::chrono::steady_clock::now() + std::chrono::nanoseconds{skipped_ns};
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             std::size_t /*shared_bytes*/, cudaStream_t stream) {
  return api(__func__, [&](Call& call) {
    const auto name = kernel_names().find(kernel);
    Call::require(name != kernel_names().end(), cudaErrorInvalidDeviceFunction);
    const unsigned threads = grid.x * grid.y * grid.z * block.x * block.y * block.z;
    stand_in::Stream& target = call.stream(stream);
    Call::require(target.device == Call::current_device(), cudaErrorInvalidResourceHandle);
    load(call, kernel);
    const auto work = call.submit(target, twin(call, name->second, arguments[0], threads));
    if (is_set("CUDA_LAUNCH_BLOCKING", "1") || is_set("STAND_IN_PROFILER", "1"))
      call.wait_for({work});
  });
}

// The functions that nvcc's generated code links against. Unused arguments are omitted.
extern "C" {

void** __cudaRegisterFatBinary() {
  static void* handle = nullptr;
  return &handle;
}
void __cudaRegisterFunction(void** /*binary*/, const char* stub, char* name) {
  kernel_names()[stub] = name;
}
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
char __cudaInitModule() { return 1; }

// Only a <<<...>>> launch calls this, and the back end has none.
cudaError_t __cudaPopCallConfiguration() { Call::undefined("a launch by triple chevrons"); }
cudaError_t __cudaGetKernel() { return cudaErrorNotSupported; }
cudaError_t __cudaLaunchKernel() { return cudaErrorNotSupported; }

}  // extern "C"
