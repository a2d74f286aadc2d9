// A simple stream runtime and its plugin. A stream is a thread and a queue guarded by one mutex. It
// counts its submitted and completed tasks, and a record is a copy of the submitted count.
//
//   c++ -std=c++20 -O2 -shared -fPIC -I PREFIX/include example.cpp -o example.so
#include <streamgauge/plugin.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <new>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

class Queue {
 public:
  explicit Queue(int index) : device{index} {}

  // Returns the count at which the task is done.
  uint64_t push(std::function<void()> task) {
    std::unique_lock lock{mutex_};
    tasks_.push_back(std::move(task));
    const auto count = ++submitted_;
    lock.unlock();  // otherwise the worker would wake up only to wait for the mutex
    has_work_.notify_one();
    return count;
  }
  uint64_t submitted() {
    const std::scoped_lock lock{mutex_};
    return submitted_;
  }
  bool is_idle() {
    const std::scoped_lock lock{mutex_};
    return completed_ == submitted_;
  }
  bool has_reached(uint64_t count) {
    const std::scoped_lock lock{mutex_};
    return completed_ >= count;
  }
  void await(uint64_t count) {
    std::unique_lock lock{mutex_};
    progressed_.wait(lock, [&] { return completed_ >= count; });
  }
  void close() {
    const std::scoped_lock lock{mutex_};
    closed_ = true;
    has_work_.notify_one();
  }

  // The worker's main loop. It returns once the queue is closed and empty.
  void work() {
    std::unique_lock lock{mutex_};
    for (;;) {
      has_work_.wait(lock, [&] { return closed_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      const auto task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
      ++completed_;  // not earlier, because a task is still pending while it runs
      progressed_.notify_all();
    }
  }

  const int device;

 private:
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable progressed_;
  std::deque<std::function<void()>> tasks_;
  uint64_t submitted_ = 0;
  uint64_t completed_ = 0;
  bool closed_ = false;
};

// A point in a queue. A wait copies it, so that a later record does not affect the wait.
struct Record {
  std::shared_ptr<Queue> queue;  // null before the first record
  uint64_t count = 0;

  bool is_complete() const { return !queue || queue->has_reached(count); }
  void await() const {
    if (queue) queue->await(count);
  }
};

// Every queue that may still have work, whether or not its stream exists.
std::mutex queues_mutex;
auto& queues = *new std::list<std::weak_ptr<Queue>>;  // never destroyed: it may be used at exit

// No exception may leave a plugin. This plugin uses errno values as its error codes.
sg_status guarded(auto body) noexcept {
  try {
    body();
    return SG_OK;
  } catch (const std::system_error& error) {
    return error.code().value();
  } catch (...) {
    return ENOMEM;
  }
}

}  // namespace

struct sg_stream {
  std::shared_ptr<Queue> queue;
};

struct sg_event {
  int device;
  bool timed;
  Record record{};
  // Each timed record has its own timestamp, because a replaced record may still be pending.
  std::shared_ptr<Clock::time_point> time{};
};

namespace {

sg_status stream_create(int device, int /*priority*/, sg_stream** created) noexcept {
  return guarded([&] {
    auto stream = std::make_unique<sg_stream>(sg_stream{std::make_shared<Queue>(device)});
    {
      const std::scoped_lock lock{queues_mutex};
      queues.remove_if([](const auto& queue) { return queue.expired(); });
      queues.push_back(stream->queue);
    }
    std::thread{[queue = stream->queue] { queue->work(); }}.detach();
    *created = stream.release();
  });
}

void stream_destroy(sg_stream* stream) noexcept {
  stream->queue->close();  // joining the worker here would block on its pending work
  delete stream;
}

sg_status stream_enqueue(sg_stream* stream, sg_host_function function, void* data) noexcept {
  return guarded([&] { stream->queue->push([=] { function(data); }); });
}

sg_status stream_query(sg_stream* stream) noexcept {
  return stream->queue->is_idle() ? SG_OK : SG_PENDING;
}

sg_status stream_synchronize(sg_stream* stream) noexcept {
  return guarded([&] { stream->queue->await(stream->queue->submitted()); });
}

sg_status stream_wait(sg_stream* stream, sg_event* event) noexcept {
  if (event->record.is_complete()) return SG_OK;
  return guarded([&] { stream->queue->push([record = event->record] { record.await(); }); });
}

sg_status event_create(int device, uint32_t flags, sg_event** created) noexcept {
  *created = new (std::nothrow) sg_event{device, (flags & SG_EVENT_TIMED) != 0};
  return *created != nullptr ? SG_OK : ENOMEM;
}

void event_destroy(sg_event* event) noexcept { delete event; }

sg_status event_record(sg_event* event, sg_stream* stream) noexcept {
  const auto& queue = stream->queue;
  if (event->device != queue->device) return EXDEV;
  return guarded([&] {
    if (!event->timed) {
      event->record = {queue, queue->submitted()};
      return;
    }
    auto time = std::make_shared<Clock::time_point>();
    event->record = {queue, queue->push([time] { *time = Clock::now(); })};
    event->time = std::move(time);
  });
}

sg_status event_query(sg_event* event) noexcept {
  return event->record.is_complete() ? SG_OK : SG_PENDING;
}

sg_status event_synchronize(sg_event* event) noexcept {
  return guarded([&] { event->record.await(); });
}

sg_status event_elapsed(sg_event* start, sg_event* stop, double* nanoseconds) noexcept {
  if (start->device != stop->device) return EXDEV;
  if (!start->time || !stop->time) return EINVAL;
  if (!start->record.is_complete() || !stop->record.is_complete()) return SG_PENDING;
  *nanoseconds = std::chrono::duration<double, std::nano>{*stop->time - *start->time}.count();
  return SG_OK;
}

sg_status device_synchronize(int device) noexcept {
  return guarded([&] {
    std::vector<Record> ends;
    {
      const std::scoped_lock lock{queues_mutex};
      for (const auto& each : queues) {
        const auto queue = each.lock();
        if (queue && queue->device == device) ends.push_back({queue, queue->submitted()});
      }
    }
    for (const auto& end : ends) end.await();
  });
}

sg_status device_count(int* count) noexcept {
  *count = 2;  // so that the rules about two devices run
  return SG_OK;
}

sg_status describe(int /*device*/, sg_device_info* info) noexcept {
  info->overlaps = true;  // each stream has a thread of its own
  return SG_OK;
}

sg_status allocate(int /*device*/, size_t bytes, sg_memory /*memory*/, void** address) noexcept {
  return posix_memalign(address, 256, bytes);
}

void release(int /*device*/, void* address, sg_memory /*memory*/) noexcept { std::free(address); }

}  // namespace

const sg_plugin* streamgauge_plugin() noexcept {
  static const sg_plugin table{
      .version = SG_PLUGIN_VERSION,
      .size = sizeof(sg_plugin),
      .name = "example",
      .stream_create = stream_create,
      .stream_destroy = stream_destroy,
      .stream_enqueue = stream_enqueue,
      .stream_query = stream_query,
      .stream_synchronize = stream_synchronize,
      .stream_wait = stream_wait,
      .event_create = event_create,
      .event_destroy = event_destroy,
      .event_record = event_record,
      .event_query = event_query,
      .event_synchronize = event_synchronize,
      .device_synchronize = device_synchronize,
      .explain = [](sg_status status) noexcept -> const char* { return std::strerror(status); },
      .device_count = device_count,
      .describe = describe,
      .gate_depth = 3072,
      .event_elapsed = event_elapsed,
      .allocate = allocate,
      .release = release,
  };
  return &table;
}
