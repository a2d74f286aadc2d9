// Graphs. A launch runs the nodes one at a time, in an order that exposes a missing edge.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "model.h"
#include "stand_in.h"

namespace stand_in {
namespace {

// Holds both graphs and executable graphs.
struct Graphs {
  std::uintptr_t last_handle = 0;
  std::map<const void*, std::vector<Node>> nodes;
  GraphShape last_launched;
};

Graphs& graphs() {
  static auto* const instance = new Graphs;  // never destroyed: it is counted at exit
  return *instance;
}

template <class Handle>
Handle add(std::vector<Node> nodes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  auto* const handle = reinterpret_cast<Handle>(++graphs().last_handle);
  graphs().nodes[handle] = std::move(nodes);
  return handle;
}

const std::vector<Node>& nodes_of(const void* handle) {
  const auto found = graphs().nodes.find(handle);
  if (found == graphs().nodes.end()) Call::undefined("a dead graph was used");
  return found->second;
}

void destroy(const void* handle) {
  nodes_of(handle);
  graphs().nodes.erase(handle);
}

// Orders the nodes by level, and within a level in the reverse order of capture.
std::vector<std::pair<int, const Node*>> schedule(const std::vector<Node>& nodes) {
  std::vector<std::pair<int, const Node*>> order;
  for (const Node& node : nodes) {
    int level = 1;
    for (const std::size_t earlier : node.after) level = std::max(level, order[earlier].first + 1);
    order.emplace_back(level, &node);
  }
  std::ranges::sort(order, [](auto a, auto b) {
    return a.first != b.first ? a.first < b.first : a.second > b.second;
  });
  return order;
}

void launch(Call& call, const std::vector<Node>& nodes, cudaStream_t stream) {
  call.refuse_if_captured(call.stream(stream).captured, cudaErrorStreamCaptureUnsupported);
  graphs().last_launched = {static_cast<int>(nodes.size()), 0};
  for (const auto& [level, node] : schedule(nodes)) {
    graphs().last_launched.depth = level;
    if (node->waits_on != nullptr) wait_event(call, stream, node->waits_on, 0);
    if (node->records != nullptr) record_event(call, node->records, stream, 0);
    if (node->run) call.submit(call.stream(stream), node->run);
  }
}

}  // namespace

cudaGraph_t create_graph(std::vector<Node> nodes) { return add<cudaGraph_t>(std::move(nodes)); }

int live_graphs() { return static_cast<int>(graphs().nodes.size()); }

GraphShape last_graph() {
  const Call call{__func__};
  return graphs().last_launched;
}

}  // namespace stand_in

using stand_in::api;
using stand_in::Call;
using stand_in::nodes_of;

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  return api(__func__, [&](Call&) {
    Call::require(flags == 0, cudaErrorNotSupported);
    *executable = stand_in::add<cudaGraphExec_t>(nodes_of(graph));
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return api(__func__, [&](Call& call) {
    nodes_of(executable);
    call.submit(call.stream(stream), nullptr);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  // This works on a copy, because the lock is released while a queue is full.
  return api(__func__, [&](Call& call) {
    stand_in::launch(call, std::vector{nodes_of(executable)}, stream);
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api(__func__, [&](Call&) { stand_in::destroy(executable); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api(__func__, [&](Call&) { stand_in::destroy(graph); });
}
