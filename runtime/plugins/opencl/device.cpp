#include "device.h"

#include <CL/cl_ext.h>

#include <string_view>
#include <vector>

#include "drivers.h"

namespace opencl {
namespace {

// Returns zero if the query fails, for example on an OpenCL version that predates it.
template <class Value>
Value get_info(cl_device_id device, cl_device_info parameter) {
  Value value{};
  const cl_int code = clGetDeviceInfo(device, parameter, sizeof value, &value, nullptr);
  return code == CL_SUCCESS ? value : Value{};
}

std::string get_text(auto get, auto object, cl_uint parameter) {
  size_t size = 0;
  if (get(object, parameter, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  if (get(object, parameter, size, text.data(), nullptr) != CL_SUCCESS) return {};
  return text.erase(text.find_last_not_of(std::string_view{" \0", 2}) + 1);
}

// Returns an empty list if the query fails, so that one broken platform does not hide the others.
template <class Id>
std::vector<Id> get_list(auto get, auto... arguments) {
  cl_uint count = 0;
  if (get(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  if (get(arguments..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

bool is_usable(cl_device_id device) {
  return get_info<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_TRUE &&
         get_info<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_TRUE &&
         get_text(clGetDeviceInfo, device, CL_DEVICE_VERSION) >= "OpenCL 1.2";
}

bool is_of_type(cl_device_id device, cl_device_type type) {
  return (get_info<cl_device_type>(device, CL_DEVICE_TYPE) & type) != 0;
}

std::deque<Device> find_devices() {
  const auto platforms = get_list<cl_platform_id>(clGetPlatformIDs);
  if (platforms.empty()) check(CL_PLATFORM_NOT_FOUND_KHR, why_no_platform());
  std::deque<Device> devices;
  for (const bool gpus : {true, false}) {
    for (auto* platform : platforms) {
      for (auto* id : get_list<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
        if (is_of_type(id, CL_DEVICE_TYPE_GPU) != gpus || !is_usable(id)) continue;
        devices.emplace_back(platform, id);
      }
    }
  }
  check(devices.empty() ? CL_DEVICE_NOT_FOUND : CL_SUCCESS,
        "no platform has a device with OpenCL 1.2 and a compiler; run clinfo to list the devices");
  return devices;
}

const char* sharing(const Device& device) {
  if (device.shares_atomics()) return "fine-grained, with atomics";
  return device.shares_memory() ? "fine-grained" : "not fine-grained";
}

}  // namespace

Device::Device(cl_platform_id owner, cl_device_id handle)
    : platform{owner},
      id{handle},
      name{get_text(clGetDeviceInfo, id, CL_DEVICE_NAME)},
      platform_name{get_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME)},
      version{get_text(clGetDeviceInfo, id, CL_DEVICE_VERSION)},
      driver{get_text(clGetDeviceInfo, id, CL_DRIVER_VERSION)},
      is_cpu{is_of_type(id, CL_DEVICE_TYPE_CPU)},
      runs_host_code{is_cpu &&
                     (get_info<cl_device_exec_capabilities>(id, CL_DEVICE_EXECUTION_CAPABILITIES) &
                      CL_EXEC_NATIVE_KERNEL) != 0},
      svm{version >= "OpenCL 2"
              ? get_info<cl_device_svm_capabilities>(id, CL_DEVICE_SVM_CAPABILITIES)
              : 0},
      facts{{{"opencl_platform", platform_name.c_str()},
             {"opencl_version", version.c_str()},
             {"opencl_driver", driver.c_str()},
             {"opencl_queues", "in order, with profiling"},
             {"opencl_host_functions", runs_host_code ? "native kernels" : "callbacks"},
             {"opencl_shared_memory", sharing(*this)},
             {}}} {}

const std::deque<Device>& Device::all() {
  static const auto* const devices = new auto{find_devices()};  // never destroyed: used at exit
  return *devices;
}

}  // namespace opencl
