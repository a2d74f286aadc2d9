// What does a dependency cost in a CUDA graph? The streams' own shapes, captured.
#include <memory>
#include <string>

#include "cases/circuit.h"
#include "cases/cuda/native.h"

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

Graph capture(const Circuit& circuit, const Shape& shape, int repetitions) {
  auto* const home = native(circuit.home());
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(home, cudaStreamCaptureModeThreadLocal), "cudaStreamBeginCapture");
  try {
    queue_between_fork_and_join(circuit, shape, repetitions);
  } catch (...) {  // a capture that is left open would fail every later case
    cuda::forget(cudaStreamEndCapture(home, &graph));
    const Graph discarded{graph};
    throw;
  }
  check(cudaStreamEndCapture(home, &graph), "cudaStreamEndCapture");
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

void prove_order_in_a_graph(const Circuit& circuit, const Shape& shape) {
  OrderTrace trace{circuit.home().device(), circuit.size()};
  const auto graph = instantiate(capture(circuit.traced(trace), shape, repetitions_in_a_proof));
  launch(graph, circuit.home());
  circuit.home().synchronize();
  trace.require_order_held();
}

void measure(Case& c, const Shape& shape) {
  const DeviceGuard guard{c.device()};  // a graph is instantiated for the current device
  const Circuit circuit{c.streams(shape.streams, "stream")};
  const Stream& home = circuit.home();
  const int repetitions = ShapeTimer{circuit, shape}.repetitions();  // as many as on streams
  prove_order_in_a_graph(circuit, shape);
  const Executable graph = instantiate(capture(circuit, shape, repetitions));
  launch(graph, home);  // the first one uploads the graph, which must not happen behind a gate
  home.synchronize();

  const auto stamps = c.events(2, Timing::on);
  c.sample(repetitions, [&] {
    Gate gate{home};
    stamps[0].record(home);
    launch(graph, home);
    stamps[1].record(home);
    gate.open();
    home.synchronize();
    return elapsed(stamps[0], stamps[1]) / repetitions;
  });
}

const bool added = [] {
  for (const Shape& shape : shapes()) {
    add_case({.run = [&shape](Case& c) { measure(c, shape); },
              .name = std::string{"dependency/"} + shape.name + "/graph",
              .description = std::string{"Device time of "} + shape.description +
                             ", captured in a CUDA graph.",
              .needs = {Capability::gates},
              .unless = only_on_cuda()});
  }
  return true;
}();

}  // namespace
}  // namespace streamgauge::bench
