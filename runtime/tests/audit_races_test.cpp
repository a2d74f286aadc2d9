// Each test audits a faulty operation and its correct twin. No fault depends on timing to show.
#include <streamgauge/allocator.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <map>
#include <optional>

#include "audit_fixture.h"

namespace streamgauge {
namespace {

class AuditRaces : public AuditFixture {
 protected:
  // AUDIT_REPEATS sets the number of audits of each, for a soak test.
  void expect_told_apart(Hazard hazard, std::string_view words,
                         const std::function<void(bool correct)>& operation) {
    const char* const repeats = std::getenv("AUDIT_REPEATS");
    for (int left = repeats != nullptr ? std::stoi(repeats) : 1; left > 0 && !HasFailure();
         --left) {
      expect_only(hazard, words, [&] { operation(false); });
      expect_safe([&] { operation(true); });
    }
  }

  // Adds an input that the operation reads on the host.
  void use_host_input() {
    subject.write = [this, write = subject.write](Inputs inputs) {
      host_input = inputs == Inputs::real ? 3 : -3;
      write(inputs);
    };
  }
  // Writes to "pinned memory" now, and queues an "asynchronous copy" from there.
  static void upload(int value, std::atomic<int>& staging, std::atomic<int>& destination) {
    staging = value;
    current().enqueue([&] { destination = staging.load(); });
  }
  // Like a caching allocator for pinned memory, which reuses a buffer only after its event.
  void upload_safely(int value, std::atomic<int>& destination) {
    auto free = std::ranges::find_if(pool, [](const Staging& s) { return s.copied.query(); });
    Staging& staging = free != pool.end() ? *free : pool.emplace_back();
    upload(value, staging.value, destination);
    staging.copied.record(current());
  }
  void add_x() {
    current().enqueue([this] { y = between + x; });
  }

  struct Staging {
    std::atomic<int> value{0};
    Event copied{device()};
  };
  std::deque<Staging> pool;
  int host_input = 0;
  std::size_t turn = 0;
};
ON_BACKENDS(AuditRaces, "cuda", "host", "example");

TEST_P(AuditRaces, AStagingBufferIsRewrittenWithinACall) {
  std::atomic<int> staging{0};
  std::atomic<int> offset{0};
  expect_told_apart(Hazard::host_overwrite, "The call rewrites", [&](bool correct) {
    correct ? upload_safely(1, between) : upload(1, staging, between);
    correct ? upload_safely(2, offset) : upload(2, staging, offset);
    current().enqueue([&] { y = (x * between) + offset; });
  });
}

TEST_P(AuditRaces, AStagingBufferIsRewrittenByALaterCall) {
  use_host_input();
  std::array<std::atomic<int>, 8> ring{};
  for (const std::size_t length : {1, 8}) {
    expect_told_apart(Hazard::host_overwrite, "A later call rewrites", [&](bool correct) {
      correct ? upload_safely(host_input, between)
              : upload(host_input, ring.at(++turn % length), between);
      add_x();
    });
  }
  EXPECT_NE(report.text().find("\ntested: Running 8 calls ahead"), std::string::npos);
}

TEST_P(AuditRaces, WaitingForTheOldestBufferOfARingIsSafe) {
  use_host_input();
  std::array<Staging, 2> ring;
  expect_safe([&] {
    Staging& staging = ring.at(++turn % ring.size());
    staging.copied.synchronize();
    upload(host_input, staging.value, between);
    staging.copied.record(current());
    add_x();
  });
  EXPECT_NE(report.text().find("after which a call waits"), std::string::npos) << report.text();
}

TEST_P(AuditRaces, AllInputsMayBeOnTheHost) {
  subject.write = [this](Inputs inputs) { host_input = inputs == Inputs::real ? 3 : -3; };
  std::atomic<int> staging{0};
  expect_told_apart(Hazard::host_overwrite, "A later call rewrites", [&](bool correct) {
    correct ? upload_safely(host_input, y) : upload(host_input, staging, y);
  });
}

TEST_P(AuditRaces, AWriteThatOnlySelectsTheInputsCannotClearASideStream) {
  subject.write = [this](Inputs inputs) { host_input = inputs == Inputs::real ? 3 : -3; };
  const Stream side{device()};
  const auto operation = [&] {
    side.wait(current());
    side.enqueue([this, value = host_input] { y = value; });
    current().wait(side);
  };
  expect_inconclusive("set inputs_on_host", operation);
  options.inputs_on_host = true;
  expect_safe(operation);
}

TEST_P(AuditRaces, WaitingForTheStreamOfThePreviousCallIsSafe) {
  std::optional<Stream> previous;
  expect_safe([&] {
    if (previous && *previous != current()) current().wait(*previous);
    previous = current();
    both(current());
  });
}

TEST_P(AuditRaces, AWriteThatReusesItsOwnStagingBufferIsNotBlamedOnTheOperation) {
  std::atomic<int> staging{0};
  subject.write = [&](Inputs inputs) { upload(inputs == Inputs::real ? 20 : -1, staging, x); };
  expect_safe([&] { both(current()); });
  EXPECT_NE(report.text().find("not tested: Running ahead"), std::string::npos) << report.text();
}

TEST_P(AuditRaces, ASideStreamOverwritesWhatTheCurrentStreamHasYetToRead) {
  const Stream side{device()};
  expect_told_apart(Hazard::early_work, "wait for the current stream", [&](bool correct) {
    first(current());
    side.wait(current());
    second(current());
    if (correct) side.wait(current());
    side.enqueue([this] { between = 0; });
    current().wait(side);
  });
}

TEST_P(AuditRaces, ASideStreamOverwritesWhatAnEarlierCallHasYetToRead) {
  use_host_input();
  const Stream side{device()};
  std::array<Staging, 3> ring;
  for (const std::size_t length : {1, 3}) {
    expect_told_apart(Hazard::early_work, "wait for the current stream", [&](bool correct) {
      Staging& slot = ring.at(++turn % length);
      if (correct) side.wait(slot.copied);
      side.enqueue([&slot, value = host_input] { slot.value = value; });
      current().wait(side);
      current().enqueue([this, &slot] { y = slot.value + x; });
      slot.copied.record(current());
    });
  }
}

TEST_P(AuditRaces, RecordStreamIsMissing) {
  // The values are kept by address, because the host cannot access a GPU's memory.
  std::map<const std::byte*, std::atomic<int>> memory;
  const Stream side{device()};
  options.streams = {Stream{device()}, Stream{device()}};
  Allocator allocator{device()};
  expect_told_apart(Hazard::stream_race, "record_stream", [&](bool correct) {
    Allocation temporary = allocator.allocate(4, current());
    auto& value = memory[temporary.data()];
    current().enqueue([&] { value = x + 1; });
    side.wait(current());
    side.enqueue([&] { y = value * 2; });
    if (correct) temporary.record_stream(side);
    temporary.free();
    const Allocation next = allocator.allocate(4, current());
    current().enqueue([&other = memory[next.data()]] { other = 0; });
    current().wait(side);
  });
}

TEST_P(AuditRaces, AWaitBetweenTwoSideStreamsIsMissing) {
  const auto two_steps = [&](const Stream& a, const Stream& b, bool correct) {
    b.wait(current());
    a.wait(current());
    first(a);
    if (correct) b.wait(a);
    second(b);
    current().wait(a);
    current().wait(b);
  };
  const Stream a{device()};
  const Stream b{device()};
  const char* const words = "side stream 2 (in the order of first use) was slowed";
  expect_told_apart(Hazard::stream_race, words, [&](bool correct) { two_steps(a, b, correct); });
  expect_told_apart(Hazard::stream_race, "was slowed",
                    [&](bool correct) { two_steps(Stream{device()}, Stream{device()}, correct); });
}

TEST_P(AuditRaces, AnEventIsRecordedOneStepTooEarly) {
  const Stream a{device()};
  const Stream b{device()};
  const Event ready{device()};
  expect_told_apart(Hazard::stream_race, "side stream 1", [&](bool correct) {
    a.wait(current());
    a.launch();
    ready.record(a);
    first(a);
    if (correct) ready.record(a);
    b.wait(ready);
    second(b);
    current().wait(a);
    current().wait(b);
  });
}

TEST_P(AuditRaces, OnlyEveryNthCallSynchronizes) {
  for (const std::size_t period : {2, 100}) {
    expect_told_apart(Hazard::blocks_host, "One call in " + std::to_string(period),
                      [&](bool correct) {
                        both(current());
                        if (++turn % period == 0 && !correct) synchronize(device());
                      });
  }
}

// A library's calls bypass the generic handles, as these do.
TEST_P(AuditRaces, ANamedStreamIsTestedAlthoughItsWorkIsHidden) {
  const Stream a{device()};
  const Stream b{device()};
  options.side_streams = {a, b};
  const auto wait = [](const Stream& s, const Stream& on) { s.interface().wait(on.interface()); };
  expect_told_apart(Hazard::stream_race, "side stream 1", [&](bool correct) {
    wait(a, current());
    wait(b, current());
    a.interface().launch(probe::Spin{300'000});  // so the consumer usually wins the race
    a.interface().enqueue([this] { between = x + 1; });
    if (correct) wait(b, a);
    b.interface().enqueue([this] { y = between * 2; });
    wait(current(), a);
    wait(current(), b);
  });
}

TEST_P(AuditRaces, AKnownStreamThatWasNotTestedPreventsSafe) {
  const Stream side{device()};
  expect_inconclusive("only some calls",
                      [&] { ++turn % 7 == 0 ? fork_and_join(side) : both(current()); });
  const Stream elsewhere{Device{"host:1"}};
  expect_inconclusive("streams on host:1", [&] {
    elsewhere.launch();
    both(current());
  });
}

}  // namespace
}  // namespace streamgauge
