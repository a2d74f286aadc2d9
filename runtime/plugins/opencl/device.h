#pragma once

#include <streamgauge/plugin.h>

#include <array>
#include <deque>
#include <string>

#include "api.h"

namespace opencl {

// The properties of a device that can be read without creating a context.
struct Device {
  Device(cl_platform_id owner, cl_device_id handle);
  Device(const Device&) = delete;  // `facts` points into it
  Device& operator=(const Device&) = delete;

  // Returns the usable devices of all platforms, GPUs first. Throws if there is none.
  static const std::deque<Device>& all();

  cl_platform_id platform;
  cl_device_id id;
  std::string name;
  std::string platform_name;
  std::string version;  // such as "OpenCL 3.0", followed by vendor-specific text
  std::string driver;
  bool is_cpu;
  bool runs_host_code;  // it can run host code as native kernels, on its own threads
  cl_device_svm_capabilities svm;
  std::array<sg_fact, 7> facts;

  // Whether the host can access shared memory between commands without mapping it.
  bool shares_memory() const { return (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0; }
  // Whether the host can also access that memory while a kernel runs.
  bool shares_atomics() const { return shares_memory() && (svm & CL_DEVICE_SVM_ATOMICS) != 0; }
};

}  // namespace opencl
