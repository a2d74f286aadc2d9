#include "closures.h"

#include <atomic>
#include <list>
#include <mutex>
#include <utility>

namespace streamgauge::closures {
namespace {

struct Call {
  std::shared_ptr<TaskRunner> runner;
  Task function;
};

// A one-element list, so that the callback can move the call to another list without allocating.
using PackedCall = std::list<Call>;

struct Finished {
  std::mutex mutex;
  std::list<Call> calls;
  std::atomic<int> count{0};  // counts `calls`, plus the calls that are being destroyed
  // Held while closures are destroyed, so that a synchronize cannot return while another thread is
  // still destroying its closures. It is recursive because a closure may own a stream.
  std::recursive_mutex destroying;
};

Finished& finished() {
  static auto* const instance = new Finished;  // never destroyed: callbacks may outlive main
  return *instance;
}

}  // namespace

void* pack(std::shared_ptr<TaskRunner> runner, Task&& function) {
  auto node = std::make_unique<PackedCall>();
  node->push_back({std::move(runner), std::move(function)});
  return node.release();
}

void run(void* packed) noexcept {
  const std::unique_ptr<PackedCall> node{static_cast<PackedCall*>(packed)};
  node->front().runner->run(node->front().function);
  const std::scoped_lock lock{finished().mutex};
  finished().calls.splice(finished().calls.end(), *node);
  ++finished().count;
}

void discard(void* packed) noexcept { delete static_cast<PackedCall*>(packed); }

void destroy_finished(const TaskRunner* only) {
  auto& [mutex, calls, count, destroying] = finished();
  if (count == 0) return;
  const std::scoped_lock destroying_lock{destroying};
  std::list<Call> to_destroy;
  {
    const std::scoped_lock lock{mutex};
    for (auto next = calls.begin(); next != calls.end();) {
      const auto call = next++;
      if (only == nullptr || call->runner.get() == only)
        to_destroy.splice(to_destroy.end(), calls, call);
    }
  }
  for (; !to_destroy.empty(); --count) to_destroy.pop_front();
}

}  // namespace streamgauge::closures
