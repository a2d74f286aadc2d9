// A stand-in for the CUDA runtime, written from its headers' documentation, so that the real CUDA
// back end runs in tests on a machine without a GPU. It is asynchronous, and strict where CUDA is
// merely undefined. No figure may ever come from it.
//
// It honours CUDA_LAUNCH_BLOCKING and CUDA_MODULE_LOADING, and these of its own:
//   STAND_IN_PROFILER=1          launches block, as under a profiler, and nothing else says so
//   STAND_IN_ONE_QUEUE=1         nothing overlaps: a device runs all work in the order given
//   STAND_IN_FAIL="CALL N CODE"  the Nth call of that name fails with that code
// A process that ends with a stream or an event still alive exits with status 86.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

namespace stand_in {

constexpr int queue_depth = 1024;

// Makes the nth next call of that name fail, without doing anything.
void fail(const std::string& call, cudaError_t code, int nth = 1);

// Streams and events that were created and not yet destroyed.
int live_handles();

// All calls so far, from any thread.
long call_count();

}  // namespace stand_in
