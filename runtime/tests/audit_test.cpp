#include <streamgauge/audit.h>

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

#include "on_device.h"

namespace streamgauge {
namespace {

using namespace std::chrono_literals;

using Hazards = std::vector<Hazard>;

// Operations that turn x into y, in two steps. The values are atomic because the faulty ones race.
class Audit : public OnDevice {
 protected:
  static Stream current() { return current_stream(device()); }
  void first(const Stream& on) {
    on.enqueue([this] { between = x + 1; });
  }
  void second(const Stream& on) {
    on.enqueue([this] { y = between * 2; });
  }
  void both(const Stream& on) {
    first(on);
    second(on);
  }
  void fork_and_join(const Stream& side) {
    side.wait(current());
    both(side);
    current().wait(side);
  }

  AuditReport run(std::function<void()> operation) {
    subject.operation = std::move(operation);
    return report = audit(device(), subject, options);
  }
  Hazards hazards(std::function<void()> operation) {
    Hazards found;
    for (const auto& finding : run(std::move(operation)).findings) found.push_back(finding.hazard);
    return found;
  }
  void expect_safe(std::function<void()> operation) {
    EXPECT_TRUE(run(std::move(operation)).safe()) << report.text();
  }
  void expect_only(Hazard hazard, std::string_view words, std::function<void()> operation) {
    EXPECT_EQ(hazards(std::move(operation)), Hazards{hazard}) << report.text();
    EXPECT_NE(report.text().find(words), std::string::npos) << report.text();
  }
  void expect_inconclusive(std::string_view words, std::function<void()> operation) {
    EXPECT_EQ(run(std::move(operation)).verdict(), AuditVerdict::inconclusive) << report.text();
    EXPECT_NE(report.text().find(words), std::string::npos) << report.text();
  }

  std::atomic<int> x{0};
  std::atomic<int> between{0};
  std::atomic<int> y{0};
  int copy_of_y = 0;
  AuditSubject subject{
      .operation = {},
      .write =
          [this](Inputs inputs) {
            current().enqueue([=, this] { x = inputs == Inputs::real ? 20 : -1000; });
          },
      .read =
          [this] {
            current().enqueue([this] { copy_of_y = y; });
            return std::as_bytes(std::span{&copy_of_y, 1});
          }};
  AuditOptions options;
  AuditReport report;
};
ON_BACKENDS(Audit, "cuda", "host");

TEST_P(Audit, WorkOnTheCurrentStreamIsSafeAndStaysOnTheCallersThread) {
  const auto caller = std::this_thread::get_id();
  expect_safe([&] {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    both(current());
  });
  EXPECT_EQ(x, 20);
  EXPECT_EQ(y, 42);
  EXPECT_EQ(current(), default_stream(device()));
}

TEST_P(Audit, JoinedForksAreSafe) {
  const Stream side{device()};
  expect_safe([&] { fork_and_join(side); });
  EXPECT_NE(report.text().find("overlook a missing join"), std::string::npos) << report.text();
  expect_safe([&] { fork_and_join(Stream{device()}); });
}

TEST_P(Audit, AJoinThroughAnotherSideStreamIsSafe) {
  const Stream a{device()};
  const Stream b{device()};
  expect_safe([&] {
    a.wait(current());
    first(a);
    b.wait(a);
    second(b);
    current().wait(b);
    a.wait(current());  // a wait by itself does not count as work
  });
}

TEST_P(Audit, WorkInPlaceIsSafe) {
  expect_safe([&] { current().enqueue([this] { y = x += 1; }); });
}

TEST_P(Audit, OneLongPauseIsNotBlocking) {
  bool paused = false;
  expect_safe([&] {
    const bool held = !current().query();
    if (held && !std::exchange(paused, true)) current().synchronize();
    both(current());
  });
  EXPECT_TRUE(paused);
}

TEST_P(Audit, FindsASideStreamThatReadsTheInputsEarly) {
  const Stream side{device()};
  expect_only(Hazard::early_work, "before its inputs were ready", [&] {
    both(side);
    current().wait(side);
  });
  EXPECT_NE(report.text().find("Fix: Point every library handle"), std::string::npos);
}

TEST_P(Audit, FindsASideStreamThatReadsAnIntermediateEarly) {
  const Stream side{device()};
  expect_only(Hazard::early_work, "before its inputs were ready", [&] {
    first(current());
    // Without a gate the first step wins the race, which is why ordinary tests miss this bug.
    const auto limit = std::chrono::steady_clock::now() + 1ms;
    while (!current().query() && std::chrono::steady_clock::now() < limit) {
      std::this_thread::sleep_for(50us);
    }
    second(side);
    current().wait(side);
  });
}

TEST_P(Audit, FindsAHandleThatKeepsTheFirstStreamThatItSaw) {
  std::optional<Stream> kept;
  expect_only(Hazard::early_work, "before its inputs were ready", [&] {
    if (!kept) kept = current();
    both(*kept);
    current().wait(*kept);
  });
}

TEST_P(Audit, FindsScratchMemoryThatIsClearedBeforeTheLastCallIsDone) {
  const Stream side{device()};
  expect_only(Hazard::early_work, "overtook that call", [&] {
    side.enqueue([this] { between = 0; });
    current().wait(side);
    current().enqueue([this] { y = between += x; });
  });
}

TEST_P(Audit, FindsEachWayToBlock) {
  const auto finds = [&](std::string_view words, const std::function<void()>& block) {
    expect_only(Hazard::blocks_host, words, [&] {
      both(current());
      block();
    });
  };
  finds("The call did not return", [] { current().synchronize(); });
  EXPECT_EQ(report.text().find("whole device"), std::string::npos);
  finds("whole device", [] { synchronize(device()); });
  finds("The call did not return", [] {
    while (!current().query()) std::this_thread::yield();
  });
}

TEST_P(Audit, FindsACallThatWaitsForThePreviousCall) {
  const Event last_call{device()};
  expect_only(Hazard::blocks_host, "A second call", [&] {
    last_call.synchronize();
    both(current());
    last_call.record(current());
  });
}

TEST_P(Audit, FindsBlockingWhenThePoisonIsRejected) {
  expect_only(Hazard::blocks_host, "rejects the poisoned inputs (negative)", [&] {
    current().synchronize();
    if (x < 0) throw std::domain_error{"negative"};
    both(current());
  });
}

TEST_P(Audit, FindsAMissingJoin) {
  options.patience = 25ms;
  const Stream side{device()};
  expect_only(Hazard::unjoined_work, "wait for every side stream", [&] {
    side.wait(current());
    both(side);
  });
}

TEST_P(Audit, FindsAMissingJoinOfANewStream) {
  expect_only(Hazard::unjoined_work, "wait for every side stream", [&] {
    const Stream side{device()};
    side.wait(current());
    // Without a trace, only work that outlasts the current stream's can be caught.
    if (device().lacks(Capability::settle)) side.enqueue([] { std::this_thread::sleep_for(8ms); });
    both(side);
  });
}

TEST_P(Audit, FindsAForgottenStreamBesideAJoinedOne) {
  const Stream joined{device()};
  const Stream forgotten{device()};
  expect_only(Hazard::unjoined_work, "wait for every side stream", [&] {
    joined.wait(current());
    forgotten.wait(current());
    joined.launch();
    // The audit's earlier call holds both streams, so only the race can reveal the fault.
    if (device().lacks(Capability::settle)) {
      forgotten.enqueue([] { std::this_thread::sleep_for(8ms); });
    }
    both(forgotten);
    current().wait(joined);
  });
}

TEST_P(Audit, FindsWorkAfterTheJoin) {
  if (device().lacks(Capability::settle)) GTEST_SKIP() << "it would be a race";
  const Stream side{device()};
  expect_only(Hazard::unjoined_work, "never waits", [&] {
    side.wait(current());
    first(side);
    current().wait(side);
    second(side);
  });
}

TEST_P(Audit, AMissingJoinIsNotEarlyWorkWhenTheCurrentStreamUsesTheResult) {
  options.patience = 25ms;
  const Stream side{device()};
  expect_only(Hazard::unjoined_work, "wait for every side stream", [&] {
    side.wait(current());
    first(side);
    second(current());
  });
}

TEST_P(Audit, FindsAWaitForTheDefaultStream) {
  expect_only(Hazard::default_stream, "The current stream did not finish",
              [&] { fork_and_join(default_stream(device())); });
}

TEST_P(Audit, FindsASynchronizeOfTheDefaultStream) {
  expect_only(Hazard::default_stream, "The call did not return", [&] {
    default_stream(device()).synchronize();
    both(current());
  });
}

TEST_P(Audit, WorkLeftOnTheDefaultStreamIsEarlyAndDependsOnIt) {
  EXPECT_EQ(hazards([&] { both(default_stream(device())); }),
            (Hazards{Hazard::early_work, Hazard::default_stream}))
      << report.text();
}

TEST_P(Audit, ANondeterministicOperationNeedsAComparison) {
  int calls = 0;
  const auto noisy = [&] {
    current().enqueue([this, noise = ++calls % 3] { y = (10 * x) + noise; });
  };
  expect_inconclusive("not deterministic", noisy);
  options.same = [](auto expected, auto actual) {
    const auto value = [](auto bytes) { return *reinterpret_cast<const int*>(bytes.data()); };
    return std::abs(value(expected) - value(actual)) < 3;
  };
  expect_safe(noisy);
}

TEST_P(Audit, StateFromThePreviousCallIsNotMistakenForEarlyWork) {
  expect_inconclusive("depend on the previous call",
                      [&] { current().enqueue([this] { y = x + between.exchange(x); }); });
}

TEST_P(Audit, ACallThatBlocksInOneExperimentOnlyIsNotSafe) {
  expect_inconclusive("some experiments only", [&] {
    if (x < 0) current().synchronize();  // the blocking check uses real inputs, and misses this
    both(current());
  });
}

TEST_P(Audit, PoisonThatChangesNothingIsInconclusive) {
  expect_inconclusive("same outputs", [&] { current().enqueue([this] { y = 7; }); });
}

TEST_P(Audit, AWriteThatIgnoresTheStreamHidesTheDeliberateFault) {
  subject.write = [this](Inputs inputs) { x = inputs == Inputs::real ? 20 : -1000; };
  expect_inconclusive("missed a deliberate fault", [&] { both(current()); });
}

TEST_P(Audit, AnExceptionBehindAGatePropagatesAndLeavesNothingPending) {
  std::optional<Stream> held;
  const auto throws_when_held = [&] {
    const bool is_held = !current().query();
    both(current());
    if (!is_held) return;
    held = current();
    throw std::domain_error{"the operation's own"};
  };
  EXPECT_THROW(run(throws_when_held), std::domain_error);
  EXPECT_TRUE(held.value().query());
  EXPECT_EQ(current(), default_stream(device()));
}

TEST_P(Audit, UsesTheStreamsThatItIsGiven) {
  options.streams = {Stream{device()}, Stream{device()}};
  expect_safe([&] {
    EXPECT_TRUE(current() == options.streams[0] || current() == options.streams[1] ||
                current() == default_stream(device()));
    both(current());
  });
}

TEST_P(Audit, RefusesMisuse) {
  const auto refuses = [&](std::string_view words) {
    return fails(Cause::misuse, words, [&] { run([&] { both(current()); }); });
  };
  EXPECT_TRUE(fails(Cause::misuse, "missing", [&] { run(nullptr); }));
  options = {.patience = 0ms};
  EXPECT_TRUE(refuses("patience"));
  options = {.streams = {Stream{device()}, default_stream(device())}};
  EXPECT_TRUE(refuses("two different streams"));
  options = {};
  subject.read = [read = subject.read] {
    const auto outputs = read();
    current().synchronize();
    return outputs;
  };
  EXPECT_TRUE(refuses("write or read blocked"));
}

TEST(AuditWithoutGates, IsInconclusive) {
  const AuditSubject subject{[] {}, [](Inputs) {}, [] { return AuditSubject::Outputs{}; }};
  EXPECT_EQ(audit(Device{"immediate"}, subject).verdict(), AuditVerdict::inconclusive);
}

}  // namespace
}  // namespace streamgauge
