// The poll family measures what polling costs the polling thread, and how much it slows other
// threads.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "cases/support/stream_group.h"
#include "harness/case.h"
#include "harness/cores.h"
#include "harness/worker_threads.h"

namespace streamgauge::bench {
namespace {

// The events are complete, because a thousand pending records might not fit behind a gate.
STREAMGAUGE_CASE("poll/scan/{events}", "Host time of one pass of queries over {events}.",
                 .axes = {{"events", {1, 16, 128, 1024}, "complete event"}}) {
  const int count = c.axis<int>("events");
  const int scans = std::max(1024 / count, 2);
  const Stream stream = c.stream("idle");
  const auto events = c.events(count);
  for (const auto& event : events) {
    stream.launch();
    event.record(stream);
  }
  stream.synchronize();
  c.sample(scans, [&] {
    int done = 0;
    const auto cost = time_batch(scans, [&](int) {
      for (const auto& event : events) done += event.query() ? 1 : 0;
    });
    require(done == scans * count, "every query reports completion");
    return cost;
  });
}

enum class Activity { poll_our_event, poll_own_events, synchronize };

// Threads on other cores that poll or synchronize a gated stream until its gate opens.
class OtherThreads {
 public:
  OtherThreads(const Case& c, int count, Activity activity)
      : activity_{activity},
        gated_{c.stream("gated")},
        events_{c.events(count + 1)},
        polls_(count),
        workers_{c.device(), c.name() + " other", count, [this](int index) { wait(index); }} {}

  // This event is pending while `run_alongside` calls its argument.
  const Event& our_event() const { return events_.back(); }

  // Calls `during` while the other threads are active, and returns its result. If they are meant to
  // poll but made no progress during the call, tries again.
  template <class During>
  auto run_alongside(During during) {
    decltype(during()) result;
    retry_until("other threads poll at the same time", [&] {
      Gate gate{gated_};
      wait_until_entered(gate, gated_);
      for (const auto& event : events_) event.record(gated_);
      const DedicatedCore core;
      for (auto& thread : workers_.threads()) core.exclude(thread);
      workers_.start();
      const auto before = total_polls();
      result = during();
      const bool polled = total_polls() > before;
      require(!our_event().query(), "a record behind a gate is pending");
      gate.open();
      workers_.finish();
      gated_.synchronize();
      return polled || polls_.empty() || activity_ == Activity::synchronize;
    });
    return result;
  }

 private:
  struct alignas(128) Polls {
    std::atomic<std::uint64_t> count{0};
  };

  void wait(int index) {
    if (activity_ == Activity::synchronize) return gated_.synchronize();
    const Event& event = activity_ == Activity::poll_our_event ? our_event() : events_[index];
    auto& count = polls_[index].count;
    // The store is relaxed, because it orders nothing and a fence would slow down the polling.
    while (!event.query()) count.store(count + 1, std::memory_order_relaxed);
  }

  std::uint64_t total_polls() const {
    std::uint64_t total = 0;
    for (const auto& polls : polls_) total += polls.count;
    return total;
  }

  Activity activity_;
  Stream gated_;
  std::vector<Event> events_;
  std::vector<Polls> polls_;
  WorkerThreads workers_;
};

void set_cores_for_all_threads(CaseSpec& spec) {
  spec.min_cores = for_threads(spec.axis<int>("threads"));
}

STREAMGAUGE_CASE("poll/{events}/{threads}",
                 "Host time of a query, with a total of {threads} polling {events}.",
                 .axes = {{"events",
                           {{"one_event", "the same pending event", Activity::poll_our_event},
                            {"own_event", "one pending event each", Activity::poll_own_events}}},
                          {"threads", {1, 2, 4, 8, 16}, "thread", "threads"}},
                 .needs = {Capability::gates}, .configure = set_cores_for_all_threads) {
  OtherThreads others{c, c.axis<int>("threads") - 1, c.axis<Activity>("events")};
  constexpr int calls = 1000;
  const Event& event = others.our_event();
  c.sample(calls, [&] {
    return others.run_alongside([&] { return time_batch(calls, [&](int) { event.query(); }); });
  });
}

void single_queries(Case& c, int threads, Activity activity) {
  OtherThreads others{c, threads, activity};
  constexpr int calls = 300;
  const Event& event = others.our_event();
  c.sample_calls(calls, [&] {
    return others.run_alongside([&] { return time_calls(calls, [&](int) { event.query(); }); });
  });
}

void single_launches(Case& c, int threads, Activity activity) {
  OtherThreads others{c, threads, activity};
  constexpr int calls = 150;
  const Stream stream = c.stream("work");
  prove_order(stream, c.stream("other"));
  c.sample_calls(calls, [&] {
    auto each = others.run_alongside([&] {
      // Stall the stream, so that a CPU back end's worker does not need a core.
      stream.wait(others.our_event());
      return time_calls(calls, [&](int) { stream.launch(); });
    });
    stream.synchronize();
    return each;
  });
}

const std::vector<Axis> other_threads{
    {"activity",
     {{"polls", "polling other events", Activity::poll_own_events},
      {"syncs", "blocked in a stream synchronize", Activity::synchronize}}},
    {"threads", {1, 4}, "other thread", "threads"}};

void set_cores_for_other_threads(CaseSpec& spec) {
  spec.min_cores = for_threads(spec.axis<int>("threads") + 1);
}

STREAMGAUGE_CASE("poll/query_alone",
                 "Host time of one query of a pending event, with no other active thread.",
                 .needs = {Capability::gates}, .counters = tail_counters()) {
  single_queries(c, 0, Activity::synchronize);
}

STREAMGAUGE_CASE("poll/query_beside_{activity}/{threads}",
                 "Host time of one query of a pending event, with {threads} {activity}.",
                 .axes = other_threads, .needs = {Capability::gates}, .counters = tail_counters(),
                 .configure = set_cores_for_other_threads) {
  single_queries(c, c.axis<int>("threads"), c.axis<Activity>("activity"));
}

STREAMGAUGE_CASE("poll/launch_alone",
                 "Host time of one launch on a stalled stream, with no other active thread.",
                 .needs = {Capability::gates}, .counters = tail_counters()) {
  single_launches(c, 0, Activity::synchronize);
}

STREAMGAUGE_CASE("poll/launch_beside_{activity}/{threads}",
                 "Host time of one launch on a stalled stream, with {threads} {activity}.",
                 .axes = other_threads, .needs = {Capability::gates}, .counters = tail_counters(),
                 .configure = set_cores_for_other_threads) {
  single_launches(c, c.axis<int>("threads"), c.axis<Activity>("activity"));
}

}  // namespace
}  // namespace streamgauge::bench
