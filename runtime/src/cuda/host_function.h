#pragma once

#include <cuda_runtime_api.h>
#include <streamgauge/backend/task_runner.h>
#include <streamgauge/task.h>

#include <memory>

namespace streamgauge::cuda {

cudaError_t launch_host_function(cudaStream_t stream, std::shared_ptr<TaskRunner> runner,
                                 Task&& function);

// Destroys the closures of host functions that have run, on one stream or on all. CUDA's callback
// thread must not, because a closure may own a stream or an event. After a fatal GPU error CUDA
// drops host functions unrun, and their closures are never destroyed.
void destroy_finished_closures(const TaskRunner* only = nullptr);

}  // namespace streamgauge::cuda
