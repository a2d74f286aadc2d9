// Wraps OpenCL's C API with RAII and exceptions. The plugin needs only OpenCL 1.2. It also uses
// shared virtual memory if the device has it.
#pragma once

#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <memory>
#include <type_traits>

namespace opencl {

// plugin.cpp catches this, so it never leaves the plugin.
struct Failure {
  cl_int code;
  const char* what;  // names the failed call or the reason, and stays valid
};

inline void check(cl_int code, const char* what) {
  if (code != CL_SUCCESS) throw Failure{code, what};  // NOLINT(bugprone-std-exception-baseclass)
}

template <class Handle, cl_int (*release)(Handle)>
struct Release {
  void operator()(Handle handle) const noexcept { release(handle); }
};

template <class Handle, cl_int (*release)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Handle, release>>;

// Calls an OpenCL function that returns an object and takes a pointer to an error code last.
template <class Owner>
Owner create(const char* call, auto function, auto... arguments) {
  cl_int code = CL_SUCCESS;
  Owner owner{function(arguments..., &code)};
  check(code, call);
  return owner;
}

using Event = Owned<cl_event, clReleaseEvent>;

inline Event share(cl_event event) {
  if (event != nullptr) check(clRetainEvent(event), "clRetainEvent");
  return Event{event};
}

// Waits for the event, if there is one. Throws if its command has failed.
inline void await(cl_event event) {
  if (event != nullptr) check(clWaitForEvents(1, &event), "clWaitForEvents");
}

// Reads a command's end time, in nanoseconds on its device's clock. Returns false if there is none,
// for example because the command is pending.
inline bool end_time(cl_event event, cl_ulong& time) {
  const cl_int code =
      clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr);
  if (code == CL_PROFILING_INFO_NOT_AVAILABLE) return false;
  check(code, "clGetEventProfilingInfo");
  return true;
}

}  // namespace opencl
