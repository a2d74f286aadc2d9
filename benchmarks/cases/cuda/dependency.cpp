// Measures the shapes of the dependency family after capturing them in a CUDA graph.
#include <memory>

#include "cases/cuda/native.h"
#include "cases/support/stream_group.h"

namespace streamgauge::bench {
namespace {

using cuda::check;

struct Destroy {
  void operator()(cudaGraph_t graph) const noexcept { cuda::forget(cudaGraphDestroy(graph)); }
  void operator()(cudaGraphExec_t graph) const noexcept {
    cuda::forget(cudaGraphExecDestroy(graph));
  }
};
using Graph = std::unique_ptr<CUgraph_st, Destroy>;
using Executable = std::unique_ptr<CUgraphExec_st, Destroy>;

Graph capture(const StreamGroup& group, const Shape& shape, int repetitions) {
  auto* const primary = native(group.primary());
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(primary, cudaStreamCaptureModeThreadLocal),
        "cudaStreamBeginCapture");
  try {
    queue_between_fork_and_join(group, shape, repetitions);
  } catch (...) {  // End the capture, because leaving it open would fail every later case.
    cuda::forget(cudaStreamEndCapture(primary, &graph));
    const Graph discarded{graph};
    throw;
  }
  check(cudaStreamEndCapture(primary, &graph), "cudaStreamEndCapture");
  return Graph{graph};
}

Executable instantiate(const Graph& graph) {
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph.get(), 0), "cudaGraphInstantiate");
  return Executable{executable};
}

void launch(const Executable& graph, const Stream& stream) {
  check(cudaGraphLaunch(graph.get(), native(stream)), "cudaGraphLaunch");
}

void prove_order_in_a_graph(const StreamGroup& group, const Shape& shape) {
  OrderTrace trace{group.primary().device(), group.size()};
  const auto graph = instantiate(capture(group.traced(trace), shape, repetitions_in_a_proof));
  launch(graph, group.primary());
  group.primary().synchronize();
  trace.require_order_held();
}

STREAMGAUGE_CASE("dependency/{shape}/graph", "Device time of {shape}, captured in a CUDA graph.",
                 .axes = {shape_axis()}, .needs = {Capability::gates}, .skip_if = is_not_cuda) {
  const auto shape = c.axis<Shape>("shape");
  const DeviceGuard guard{c.device()};  // CUDA instantiates a graph for the current device.
  const StreamGroup group{c.streams(shape.streams, "stream")};
  const Stream& primary = group.primary();
  // Use the same number of repetitions as the cases without a graph.
  const int repetitions = ShapeTimer{group, shape}.repetitions();
  prove_order_in_a_graph(group, shape);
  const Executable graph = instantiate(capture(group, shape, repetitions));
  // The first launch uploads the graph, which must not happen behind a gate.
  launch(graph, primary);
  primary.synchronize();

  const auto stamps = c.events(2, Timing::on);
  c.sample(repetitions, [&] {
    Gate gate{primary};
    stamps[0].record(primary);
    launch(graph, primary);
    stamps[1].record(primary);
    gate.open();
    primary.synchronize();
    return elapsed(stamps[0], stamps[1]) / repetitions;
  });
}

}  // namespace
}  // namespace streamgauge::bench
