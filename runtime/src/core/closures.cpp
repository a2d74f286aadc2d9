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

// One call, in a list of its own so that the callback can pass it on without allocating.
using Parcel = std::list<Call>;

struct Finished {
  std::mutex mutex;
  std::list<Call> calls;
  std::atomic<int> count{0};  // of those, and of the ones that are being destroyed
  // Held while destroying, so that a synchronize cannot return while another thread is still at its
  // closures. Recursive, because a closure may own a stream.
  std::recursive_mutex destroying;
};

Finished& finished() {
  static auto* const instance = new Finished;  // never destroyed: callbacks may outlive main
  return *instance;
}

}  // namespace

void* pack(std::shared_ptr<TaskRunner> runner, Task&& function) {
  auto parcel = std::make_unique<Parcel>();
  parcel->push_back({std::move(runner), std::move(function)});
  return parcel.release();
}

void run(void* packed) noexcept {
  const std::unique_ptr<Parcel> parcel{static_cast<Parcel*>(packed)};
  parcel->front().runner->run(parcel->front().function);
  const std::scoped_lock lock{finished().mutex};
  finished().calls.splice(finished().calls.end(), *parcel);
  ++finished().count;
}

void discard(void* packed) noexcept { delete static_cast<Parcel*>(packed); }

void destroy_finished(const TaskRunner* only) {
  auto& [mutex, calls, count, destroying] = finished();
  if (count == 0) return;
  const std::scoped_lock turn{destroying};
  std::list<Call> doomed;
  {
    const std::scoped_lock lock{mutex};
    for (auto next = calls.begin(); next != calls.end();) {
      const auto call = next++;
      if (only == nullptr || call->runner.get() == only) doomed.splice(doomed.end(), calls, call);
    }
  }
  for (; !doomed.empty(); --count) doomed.pop_front();
}

}  // namespace streamgauge::closures
