// The LSTM library for the host back end, which runs the CPU reference on a stream.
#include <map>
#include <vector>

#include "lstm/library.h"

namespace streamgauge::lstm {
namespace {

class HostLibrary final : public Library {
 public:
  HostLibrary(Device device, const Shape& shape)
      : device_{device}, shape_{shape}, weights_{arbitrary_weights(shape)} {}

  void set_stream(const Stream& stream) override { handle() = stream; }
  std::size_t workspace_bytes() const override { return scratch_count(shape_) * sizeof(float); }
  void forward(const std::byte* x, std::byte* y, std::byte* workspace) override {
    handle().enqueue([=, this] {
      lstm::forward(shape_, weights_, reinterpret_cast<const float*>(x),
                    reinterpret_cast<float*>(y), reinterpret_cast<float*>(workspace));
    });
  }

 private:
  Stream& handle() const {
    thread_local std::map<int, Stream> handles;
    const auto found = handles.find(device_.index());
    if (found != handles.end()) return found->second;
    return handles.emplace(device_.index(), default_stream(device_)).first->second;
  }

  Device device_;
  Shape shape_;
  std::vector<float> weights_;
};

}  // namespace

std::unique_ptr<Library> make_host_library(Device device, const Shape& shape) {
  return std::make_unique<HostLibrary>(device, shape);
}

}  // namespace streamgauge::lstm
