// Preload this library to make an OpenCL device look like a discrete GPU, with no native kernels
// and no fine-grained memory. It aborts if a queue is released while a user event is unset, which
// is undefined behavior that PoCL tolerates.
// With DISGUISE_UNTIMED_MARKERS, markers have no timestamps.
// With DISGUISE_BLOCKING_FLUSH, it imitates Oclgrind instead: a flush waits for the queue's work.
// With DISGUISE_FLUSHES, it aborts if a command is polled, or waited for by another queue, before
// its own queue was flushed. It also prints the numbers of flushes and kernels at exit.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

#define REAL(function) reinterpret_cast<decltype(&(function))>(find(#function))

namespace {

const bool flush_blocks = std::getenv("DISGUISE_BLOCKING_FLUSH") != nullptr;
std::atomic<int> unset_user_events = 0;

void* find(const char* name) {
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  return dlsym(loader, name);
}

// The commands that may never start, because their queue has not been flushed since they were
// added.
class Unflushed {
 public:
  static Unflushed& instance() {
    static auto* const unflushed = new Unflushed;  // never destroyed: threads may outlive main
    return *unflushed;
  }

  cl_int add(cl_int code, cl_command_queue queue, const cl_event* event) {
    const std::scoped_lock lock{mutex_};
    if (code == CL_SUCCESS && watching_) queues_[*event] = queue;
    return code;
  }
  void flush(cl_command_queue queue) {
    const std::scoped_lock lock{mutex_};
    std::erase_if(queues_, [&](const auto& entry) { return entry.second == queue; });
  }
  void require_flushed(cl_event event) {
    const std::scoped_lock lock{mutex_};
    if (queues_.contains(event)) std::abort();
  }

  std::atomic<long> flushes = 0;
  std::atomic<long> kernels = 0;

 private:
  Unflushed() {
    if (!watching_) return;
    std::atexit([] {
      std::fprintf(stderr, "%ld flushes, %ld kernels\n", instance().flushes.load(),
                   instance().kernels.load());
    });
  }

  const bool watching_ = std::getenv("DISGUISE_FLUSHES") != nullptr;
  std::mutex mutex_;
  std::map<cl_event, cl_command_queue> queues_;
};

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* needed) {
  const cl_int code = REAL(clGetDeviceInfo)(device, name, size, value, needed);
  if (flush_blocks) return code;
  auto* const bits = static_cast<cl_bitfield*>(value);
  if (name == CL_DEVICE_TYPE) *bits = CL_DEVICE_TYPE_GPU;
  if (name == CL_DEVICE_EXECUTION_CAPABILITIES) *bits = CL_EXEC_KERNEL;
  if (name == CL_DEVICE_SVM_CAPABILITIES) *bits = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  return code;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void* value,
                               size_t* needed) {
  const cl_int code = REAL(clGetEventProfilingInfo)(event, name, size, value, needed);
  cl_command_type type = 0;
  REAL(clGetEventInfo)(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
  if (type == CL_COMMAND_MARKER && std::getenv("DISGUISE_UNTIMED_MARKERS") != nullptr) {
    *static_cast<cl_ulong*>(value) = 0;
  }
  return code;
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* events,
                                    cl_event* event) {
  cl_command_type type = 0;
  REAL(clGetEventInfo)(*events, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
  if (type == CL_COMMAND_USER) {
    ++unset_user_events;
  } else {
    Unflushed::instance().require_flushed(*events);
  }
  return Unflushed::instance().add(REAL(clEnqueueBarrierWithWaitList)(queue, count, events, event),
                                   queue, event);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* events,
                                   cl_event* event) {
  return Unflushed::instance().add(REAL(clEnqueueMarkerWithWaitList)(queue, count, events, event),
                                   queue, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint count, const cl_event* events, cl_event* event) {
  ++Unflushed::instance().kernels;
  return Unflushed::instance().add(
      REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, count, events,
                                   event),
      queue, event);
}

cl_int clFlush(cl_command_queue queue) {
  ++Unflushed::instance().flushes;
  Unflushed::instance().flush(queue);
  if (flush_blocks) return REAL(clFinish)(queue);
  return REAL(clFlush)(queue);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void* value,
                      size_t* needed) {
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) Unflushed::instance().require_flushed(event);
  return REAL(clGetEventInfo)(event, name, size, value, needed);
}

cl_int clSetEventCallback(cl_event event, cl_int status,
                          void(CL_CALLBACK* callback)(cl_event, cl_int, void*), void* data) {
  Unflushed::instance().require_flushed(event);
  return REAL(clSetEventCallback)(event, status, callback, data);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
  --unset_user_events;
  return REAL(clSetUserEventStatus)(event, status);
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
  if (unset_user_events > 0) std::abort();
  return REAL(clReleaseCommandQueue)(queue);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
