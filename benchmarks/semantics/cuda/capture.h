#pragma once

#include "semantics/cuda/native.h"

namespace streamgauge::check {

// A capture in progress on a stream. The destructor ends it if the rule has not.
class Capture {
 public:
  explicit Capture(const Stream& stream) : t{stream.trial()}, stream_{native(stream)} {
    t.step("begin a capture on " + stream.name());
    CallStatus{cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal)}.succeeds();
  }
  ~Capture() {
    if (!ended_) cuda::forget(cudaStreamEndCapture(stream_, &graph_));
    if (executable_ != nullptr) cuda::forget(cudaGraphExecDestroy(executable_));
    if (graph_ != nullptr) cuda::forget(cudaGraphDestroy(graph_));
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  CallStatus end() {
    t.step("end the capture");
    ended_ = true;
    return CallStatus{cudaStreamEndCapture(stream_, &graph_)};
  }
  bool has_graph() const noexcept { return graph_ != nullptr; }

  // Ends the capture, and makes its graph ready to launch.
  void instantiate() {
    end().succeeds();
    STREAMGAUGE_CALL(cudaGraphInstantiate(&executable_, graph_, 0)).succeeds();
    STREAMGAUGE_CALL(cudaGraphUpload(executable_, stream_)).succeeds();
  }
  void launch() const { STREAMGAUGE_CALL(cudaGraphLaunch(executable_, stream_)).succeeds(); }

 private:
  const Trial& t;
  cudaStream_t stream_;
  bool ended_ = false;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

}  // namespace streamgauge::check
