#include "lstm/lstm.h"

#include <streamgauge/error.h>
#include <streamgauge/guard.h>

namespace streamgauge::lstm {

std::optional<std::string> lacks_library(Device device) {
  if (device.backend().has_cuda_streams()) return lacks_cudnn();
  if (device.backend().streams_are_threads()) return std::nullopt;
  return "only the host and cuda back ends have an LSTM library";
}

std::unique_ptr<Library> make_library(Device device, const Shape& shape) {
  if (const auto reason = lacks_library(device)) throw Error{Cause::unsupported, *reason};
  const DeviceGuard guard{device};
  if (device.backend().has_cuda_streams()) return make_cudnn_library(device, shape);
  return make_host_library(device, shape);
}

Lstm::Lstm(Device device, const Shape& shape, Fault fault)
    : fault_{fault},
      library_{make_library(device, shape)},
      side_{fault == Fault::forks_without_waiting || fault == Fault::never_joins
                ? Stream{device}
                : default_stream(device)},
      workspace_{device, library_->workspace_bytes()},
      workspace_free_{device} {}

void Lstm::forward(const Buffer& x, const Buffer& y) {
  const DeviceGuard guard{side_.device()};
  const Stream current = current_stream();
  const auto run_on = [&](const Stream& stream) {
    // Set the stream on every call, because other code on this thread may have changed it.
    library_->set_stream(stream);
    library_->forward(x.data(), y.data(), workspace_.data());
  };

  const std::scoped_lock lock{mutex_};
  current.wait(workspace_free_);
  switch (fault_) {
    case Fault::none: run_on(current); break;
    case Fault::handle_not_set: run_on(side_); break;
    case Fault::forks_without_waiting:
      run_on(side_);
      current.wait(side_);
      break;
    case Fault::synchronizes:
      run_on(current);
      current.synchronize();
      break;
    case Fault::never_joins:
      side_.wait(current);
      run_on(side_);
      break;
    case Fault::detours_through_default:
      side_.wait(current);
      run_on(side_);
      current.wait(side_);
      break;
  }
  workspace_free_.record(current);
}

}  // namespace streamgauge::lstm
