// What does polling cost, to the thread that polls and to the others?
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "cases/circuit.h"
#include "cases/parameter.h"
#include "harness/case.h"
#include "harness/cores.h"
#include "harness/crew.h"

namespace streamgauge::bench {
namespace {

// The events are complete, since no gate is sure to hold a thousand records.
void scan(Case& c, int count) {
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
    require(done == scans * count, "every query says done");
    return cost;
  });
}

enum class Rivalry { poll_our_event, poll_own_events, synchronize };

// Other threads, on other cores, that wait for a gated stream until its gate opens.
class Rivals {
 public:
  Rivals(const Case& c, int count, Rivalry rivalry)
      : rivalry_{rivalry},
        held_{c.stream("gated")},
        events_{c.events(count + 1)},
        polls_(count),
        crew_{c.device(), c.name() + " rival", count, [this](int rival) { wait(rival); }} {}

  // Pending during `beside`.
  const Event& our_event() const { return events_.back(); }

  // What `during` returns in a round in which rivals were seen to poll at the same time.
  template <class During>
  auto beside(During during) {
    decltype(during()) result;
    insist("other threads poll at the same time", [&] {
      Gate gate{held_};
      await_entry(gate, held_);
      for (const auto& event : events_) event.record(held_);
      const OwnCore core;
      for (auto& thread : crew_.threads()) core.keep_off(thread);
      crew_.start();
      const auto before = total_polls();
      result = during();
      const bool polled = total_polls() > before;
      require(!our_event().query(), "a record behind a gate is pending");
      gate.open();
      crew_.finish();
      held_.synchronize();
      return polled || polls_.empty() || rivalry_ == Rivalry::synchronize;
    });
    return result;
  }

 private:
  struct alignas(128) Polls {
    std::atomic<std::uint64_t> count{0};
  };

  void wait(int rival) {
    if (rivalry_ == Rivalry::synchronize) return held_.synchronize();
    const Event& event = rivalry_ == Rivalry::poll_our_event ? our_event() : events_[rival];
    auto& count = polls_[rival].count;
    // Relaxed: it orders nothing, and a fence would slow the polling down.
    while (!event.query()) count.store(count + 1, std::memory_order_relaxed);
  }

  std::uint64_t total_polls() const {
    std::uint64_t total = 0;
    for (const auto& rival : polls_) total += rival.count;
    return total;
  }

  Rivalry rivalry_;
  Stream held_;
  std::vector<Event> events_;
  std::vector<Polls> polls_;
  Crew crew_;
};

void query_batches(Case& c, Rivals& rivals) {
  constexpr int calls = 1000;
  const Event& event = rivals.our_event();
  c.sample(calls, [&] {
    return rivals.beside([&] { return time_batch(calls, [&](int) { event.query(); }); });
  });
}

void single_queries(Case& c, Rivals& rivals) {
  constexpr int calls = 300;
  const Event& event = rivals.our_event();
  c.sample_calls(calls, [&] {
    return rivals.beside([&] { return time_calls(calls, [&](int) { event.query(); }); });
  });
}

void single_launches(Case& c, Rivals& rivals) {
  constexpr int calls = 150;
  const Stream stream = c.stream("work");
  prove_order(stream, c.stream("other"));
  c.sample_calls(calls, [&] {
    auto each = rivals.beside([&] {
      stream.wait(rivals.our_event());  // stalls it, so that a CPU's worker needs no core
      return time_calls(calls, [&](int) { stream.launch(); });
    });
    stream.synchronize();
    return each;
  });
}

void add_rivalry(const std::string& name, const std::string& description, int count,
                 Rivalry rivalry, void (*measure)(Case&, Rivals&)) {
  const auto run = [=](Case& c) {
    Rivals rivals{c, count, rivalry};
    measure(c, rivals);
  };
  add_case({.run = run,
            .name = "poll/" + name,
            .description = description,
            .needs = {Capability::gates},
            .counters = measure == query_batches ? Counters{} : tail_counters(),
            .cores = for_threads(count + 1)});
}

void add_single_calls(const char* call, const char* what, void (*measure)(Case&, Rivals&)) {
  add_rivalry(fmt::format("{}_alone", call),
              fmt::format("Host time of one {}, with no other thread at work.", what), 0,
              Rivalry::synchronize, measure);
  for (const auto rivalry : {Rivalry::poll_own_events, Rivalry::synchronize}) {
    const bool polls = rivalry == Rivalry::poll_own_events;
    for (const int count : {1, 4}) {
      add_rivalry(
          fmt::format("{}_beside_{}/{}threads", call, polls ? "polls" : "syncs", count),
          fmt::format("Host time of one {}, with {} {}.", what, counted(count, "other thread"),
                      polls ? "polling other events" : "inside a stream synchronize"),
          count, rivalry, measure);
    }
  }
}

const bool added = [] {
  for (const int count : {1, 16, 128, 1024}) {
    add_case({.run = [count](Case& c) { scan(c, count); },
              .name = fmt::format("poll/scan/{}", count),
              .description = fmt::format("Host time of one pass of queries over {}.",
                                         counted(count, "complete event"))});
  }
  for (const auto rivalry : {Rivalry::poll_our_event, Rivalry::poll_own_events}) {
    const bool shared = rivalry == Rivalry::poll_our_event;
    for (const int count : {1, 2, 4, 8, 16}) {
      add_rivalry(
          fmt::format("{}_event/{}threads", shared ? "one" : "own", count),
          fmt::format("Host time of a query, with {} in all polling {}.", counted(count, "thread"),
                      shared ? "one pending event" : "a pending event each"),
          count - 1, rivalry, query_batches);
    }
  }
  add_single_calls("query", "query of a pending event", single_queries);
  add_single_calls("launch", "launch on a stalled stream", single_launches);
  return true;
}();

}  // namespace
}  // namespace streamgauge::bench
