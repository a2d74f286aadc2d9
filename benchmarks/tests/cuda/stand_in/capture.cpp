// Stream capture and its restrictions.
#include <algorithm>
#include <utility>

#include "model.h"

namespace stand_in {
namespace {

thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

// Whether everything in the capture is ordered before the origin's next work.
bool is_joined(const Capture& capture) {
  auto behind = capture.streams.front()->captured.tips;
  for (std::size_t i = capture.nodes.size(); i-- > 0;) {
    if (!behind.contains(i)) return false;
    behind.insert(capture.nodes[i].after.begin(), capture.nodes[i].after.end());
  }
  return true;
}

}  // namespace

void Call::capture(Stream& stream, Node node) {
  auto& [capture, tips] = stream.captured;
  require(capture != nullptr, cudaErrorIllegalState);
  require(!capture->invalidated, cudaErrorStreamCaptureInvalidated);
  node.after = std::exchange(tips, {capture->nodes.size()});
  capture->nodes.push_back(std::move(node));
}

void Call::refuse_if_captured(const Captured& subject, cudaError_t code) {
  if (!subject.capture) return;
  subject.capture->invalidated = true;
  require(false, code);
}

void Call::refuse_if_unsafe() {
  if (thread_mode == cudaStreamCaptureModeRelaxed) return;
  for (const auto& capture : captures()) {
    const bool forbids = capture->thread == std::this_thread::get_id()
                             ? capture->mode != cudaStreamCaptureModeRelaxed
                             : capture->mode == cudaStreamCaptureModeGlobal &&
                                   thread_mode == cudaStreamCaptureModeGlobal;
    if (forbids) refuse_if_captured({capture, {}}, cudaErrorStreamCaptureUnsupported);
  }
}

Capture* Call::blocking_capture() {
  const auto is_tied = [](const Stream* stream) {
    return stream->device == current_device() && stream->flags != cudaStreamNonBlocking;
  };
  for (const auto& capture : captures()) {
    if (std::ranges::any_of(capture->streams, is_tied)) return capture.get();
  }
  return nullptr;
}

}  // namespace stand_in

using stand_in::api;
using stand_in::Call;
using stand_in::Capture;

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return api(__func__, [&](Call&) { std::swap(*mode, stand_in::thread_mode); });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return api(__func__, [&](Call& call) {
    stand_in::Stream& origin = call.stream(stream);
    Call::require(!origin.is_legacy, cudaErrorStreamCaptureUnsupported);
    Call::require(!origin.captured.capture, cudaErrorIllegalState);
    origin.captured.capture = call.captures().emplace_back(
        std::make_shared<Capture>(Capture{mode, std::this_thread::get_id(), {&origin}}));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return api(__func__, [&](Call& call) {
    const bool is_legacy = stream == nullptr || stream == cudaStreamLegacy;
    // This is the only use of the legacy stream that does not invalidate a capture.
    Call::require(!is_legacy || call.blocking_capture() == nullptr, cudaErrorStreamCaptureImplicit);
    *status = cudaStreamCaptureStatusNone;
    if (const auto& capture = call.stream(stream).captured.capture) {
      *status =
          capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
    }
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return api(__func__, [&](Call& call) {
    *graph = nullptr;
    stand_in::Stream& origin = call.stream(stream);
    const auto capture = origin.captured.capture;
    Call::require(capture != nullptr, cudaErrorIllegalState);
    if (capture->streams.front() != &origin) {
      call.refuse_if_captured(origin.captured, cudaErrorStreamCaptureUnmatched);
    }
    if (capture->mode != cudaStreamCaptureModeRelaxed &&
        capture->thread != std::this_thread::get_id()) {
      call.refuse_if_captured(origin.captured, cudaErrorStreamCaptureWrongThread);
    }
    const bool joined = stand_in::is_joined(*capture);
    for (auto* const member : std::exchange(capture->streams, {})) member->captured = {};
    std::erase(call.captures(), capture);
    Call::require(!capture->invalidated, cudaErrorStreamCaptureInvalidated);
    Call::require(joined, cudaErrorStreamCaptureUnjoined);
    *graph = create_graph(std::move(capture->nodes));
  });
}
