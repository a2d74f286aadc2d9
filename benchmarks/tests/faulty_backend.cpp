// The "faulty" back end is the host back end with one fault, which STREAMGAUGE_FAULT selects. Real
// runtimes have had faults of each kind. scripts/tests/binaries/test_rules.py lists the rule that
// must catch each fault.
#include <streamgauge/backend/adapter.h>
#include <streamgauge/host/hooks.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>
#include <utility>

namespace streamgauge::faulty {
namespace {

bool has(std::string_view fault) {
  const char* const chosen = std::getenv("STREAMGAUGE_FAULT");
  return chosen != nullptr && chosen == fault;
}

void hang() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours{1});
}

class Event;

class Stream {
 public:
  Stream(int device, StreamOptions options) : Stream{host::Stream{device, options}} {}
  static Stream default_stream(int device) { return Stream{host::Stream::default_stream(device)}; }
  Stream(Stream&&) = default;
  ~Stream() {
    if (!state_) return;
    if (has("destroy-drops-work")) state_->dropped = true;
    if (has("destroy-joins")) inner.synchronize();
  }

  bool query() const {
    if (has("query-ignores-running")) return state_->unstarted == 0;
    try {
      return inner.query();
    } catch (const Error&) {
      if (has("error-reads-pending")) return false;
      throw;
    }
  }
  void synchronize() const {
    if (has("sync-uses-current-device") && device() != host::Hooks::current_index()) return;
    inner.synchronize();
  }

  void wait(const Event& event) const;
  void wait(const Stream& other) const { inner.wait(other.inner); }

  void enqueue(Task&& function) const {
    if (has("host-function-runs-at-once")) return function();
    submit(std::move(function));
  }
  template <class Work>
  void launch(const Work& work) const {
    submit([work] { probe::run(work); });
  }
  void launch(const probe::Hold& gate) const {
    submit([] {});  // This marks the gate as started.
    inner.launch(gate);
    if (has("launch-blocks")) inner.synchronize();
  }

  int device() const { return inner.device(); }
  int priority() const { return has("priority-forgotten") ? 0 : inner.priority(); }
  std::uint64_t id() const { return inner.id(); }
  void* native_handle() const { return inner.native_handle(); }

  host::Stream inner;

 private:
  struct State {
    std::atomic<int> unstarted{0};
    std::atomic<bool> dropped{false};
  };

  explicit Stream(host::Stream stream) : inner{std::move(stream)} {}

  void submit(Task task) const {
    ++state_->unstarted;
    inner.enqueue([state = state_, task = std::move(task)]() mutable {
      --state->unstarted;
      if (!state->dropped) task();
    });
  }

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

class Event {
 public:
  Event(int device, Timing timing, Waiting waiting)
      : state_{std::make_shared<State>(host::Event{device, timing, waiting})} {}

  void record(const Stream& stream) {
    const std::scoped_lock lock{state_->mutex};
    if (has("shared-flag")) {
      state_->flag = false;
      stream.inner.enqueue([state = state_] { state->flag = true; });
    }
    state_->inner.record(stream.inner);
    recorded_at_ = std::chrono::steady_clock::now();
  }
  bool query() const {
    if (has("events-always-complete")) return true;
    if (has("shared-flag")) return state_->flag;
    if (!recorded_at_ && has("fresh-event-pending")) return false;
    if (!recorded_at_ && has("fresh-event-crashes")) std::raise(SIGSEGV);
    return state_->now().query();
  }
  void synchronize() const {
    if (!recorded_at_ && has("fresh-event-hangs")) hang();
    if (!has("event-sync-returns-early")) state_->now().synchronize();
  }
  Duration since(const Event& start) const {
    if (has("elapsed-of-unrecorded") && !(recorded_at_ && start.recorded_at_)) return {};
    const Duration time = state_->now().since(start.state_->now());
    if (has("stamps-at-enqueue")) return recorded_at_.value() - start.recorded_at_.value();
    return has("wrong-time-unit") ? time * 1000 : time;
  }

 private:
  friend class Stream;

  struct State {
    explicit State(host::Event event) : inner{std::move(event)} {}
    host::Event now() {
      const std::scoped_lock lock{mutex};
      return inner;
    }

    std::mutex mutex;
    host::Event inner;
    std::atomic<bool> flag{true};
  };

  std::shared_ptr<State> state_;
  std::optional<std::chrono::steady_clock::time_point> recorded_at_;
};

void Stream::wait(const Event& event) const {
  if (has("wait-does-nothing")) return;
  if (has("wait-blocks-host")) return event.synchronize();
  if (!has("wait-follows-records")) return inner.wait(event.state_->now());
  submit([state = event.state_] {
    while (!state->now().query()) std::this_thread::sleep_for(std::chrono::microseconds{100});
  });
}

struct Hooks : host::Hooks {
  using Stream = faulty::Stream;
  using Event = faulty::Event;

  static constexpr std::string_view name = "faulty";

  static void synchronize(int index) {
    if (has("device-sync-misses-streams")) return host::Stream::default_stream(index).synchronize();
    host::Hooks::synchronize(index);
  }
};

const bool registered = (register_backend("faulty", backend_of<Hooks>), true);

}  // namespace
}  // namespace streamgauge::faulty
