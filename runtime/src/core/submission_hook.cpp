#include <streamgauge/event.h>
#include <streamgauge/submission_hook.h>

#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace streamgauge {

struct SubmissionHook::State {
  const Device device;
  Function function;  // empty once the hook is destroyed
  const std::thread::id creator = std::this_thread::get_id();
  std::mutex mutex{};
};

namespace {

std::mutex hooks_mutex;
// Never destroyed, because other threads may outlive main.
auto& hooks = *new std::vector<std::shared_ptr<SubmissionHook::State>>;

thread_local bool inside_hook = false;

struct InsideHook {
  InsideHook() noexcept { inside_hook = true; }
  ~InsideHook() { inside_hook = false; }
};

}  // namespace

SubmissionHook::SubmissionHook(Device device, Function function)
    : state_{new State{device, std::move(function)}} {
  const std::scoped_lock lock{hooks_mutex};
  hooks.push_back(state_);
  ++installed;
}

SubmissionHook::~SubmissionHook() {
  const std::scoped_lock lock{hooks_mutex, state_->mutex};
  std::erase(hooks, state_);
  --installed;
  state_->function = nullptr;
}

void SubmissionHook::deliver(Submission::Kind kind, const Stream& stream, const Event* event) {
  if (inside_hook) return;
  const InsideHook inside;
  std::unique_lock list_lock{hooks_mutex};
  const auto current = hooks;
  list_lock.unlock();  // a function may block, and that must not stop the hooks of other devices
  for (const auto& hook : current) {
    if (hook->device != stream.device() && hook->creator != std::this_thread::get_id()) continue;
    const std::scoped_lock lock{hook->mutex};
    if (hook->function) hook->function({kind, stream, event});
  }
}

void Stream::wait_through_event(const Stream& other) const {
  const Event event{other.device()};
  event.record(other);
  wait(event);
}

}  // namespace streamgauge
