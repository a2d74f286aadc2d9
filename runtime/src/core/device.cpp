#include <streamgauge/backend/diagnosis.h>
#include <streamgauge/backend/task_runner.h>
#include <streamgauge/device.h>
#include <streamgauge/error.h>

#include <charconv>

#include "backends.h"

namespace streamgauge {
namespace {

std::int64_t parse_index(std::string_view name) {
  const auto colon = name.find(':');
  if (colon == std::string_view::npos) return 0;
  const auto digits = name.substr(colon + 1);
  std::int64_t index = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), index);
  if (error != std::errc{} || end != digits.data() + digits.size()) {
    throw Error{Cause::bad_device,
                "'" + std::string{name} + "' has no valid index; use a name such as cuda:0"};
  }
  return index;
}

}  // namespace

Device::Device(std::string_view name) : Device{name.substr(0, name.find(':')), parse_index(name)} {}

Device::Device(std::string_view backend, std::int64_t index)
    : Device{find_backend(backend), index} {}

Device::Device(Backend& backend, std::int64_t index)
    : backend_{&backend}, index_{checked_index(backend.name(), index, backend.device_count())} {}

std::string Device::name() const {
  return std::string{backend_->name()} + ':' + std::to_string(index_);
}

DeviceInfo Device::info() const { return backend_->info(index_); }

PriorityRange Device::priority_range() const { return backend_->priority_range(index_); }

std::optional<std::string> Device::lacks(Capability capability) const {
  return backend_->lacks(index_, capability);
}

void Device::require(Capability capability) const {
  if (const auto reason = lacks(capability)) {
    throw Error{Cause::unsupported, "not possible on " + name() + ": " + *reason};
  }
}

std::vector<Device> devices(std::string_view backend) {
  Backend& found = find_backend(backend);
  std::vector<Device> all;
  for (int index = 0, count = found.device_count(); index < count; ++index) {
    all.emplace_back(found, index);
  }
  return all;
}

void synchronize(Device device) {
  TaskRunner::refuse_inside("synchronize");
  device.backend().synchronize(device.index());
}

void synchronize(std::int64_t index) {
  const Device current = current_device();
  synchronize(index == -1 ? current : Device{current.backend(), index});
}

void settle(Device device) {
  TaskRunner::refuse_inside("settle");
  device.require(Capability::settle);
  device.backend().settle();
}

}  // namespace streamgauge
