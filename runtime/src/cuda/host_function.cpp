#include "host_function.h"

#include <atomic>
#include <utility>

namespace streamgauge::cuda {
namespace {

struct Call {
  std::shared_ptr<TaskRunner> runner;
  Task function;
  Call* next = nullptr;
};

// A stack that the callback pushes to without allocating, and that is only ever emptied whole.
std::atomic<Call*> finished{nullptr};

void CUDART_CB run(void* data) {
  auto* const call = static_cast<Call*>(data);
  call->runner->run(call->function);
  call->next = finished.load();
  while (!finished.compare_exchange_weak(call->next, call)) {
  }
}

}  // namespace

cudaError_t launch_host_function(cudaStream_t stream, std::shared_ptr<TaskRunner> runner,
                                 Task&& function) {
  auto* const call = new Call{std::move(runner), std::move(function)};
  const auto status = cudaLaunchHostFunc(stream, run, call);
  if (status != cudaSuccess) delete call;
  return status;
}

void destroy_finished_closures() {
  if (finished.load() == nullptr) return;
  for (Call* call = finished.exchange(nullptr); call != nullptr;) {
    delete std::exchange(call, call->next);
  }
}

}  // namespace streamgauge::cuda
