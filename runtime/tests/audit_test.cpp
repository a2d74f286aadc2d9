#include <chrono>
#include <stdexcept>
#include <thread>

#include "audit_fixture.h"

namespace streamgauge {
namespace {

using namespace std::chrono_literals;

class Audit : public AuditFixture {};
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
  for (const char* line : {"\ntested: Slowing down each side stream (a call uses 1).",
                           "\nnot tested: Slowing down streams that are hidden"}) {
    EXPECT_NE(report.text().find(line), std::string::npos) << report.text();
  }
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
    both(forgotten);
    current().wait(joined);
  });
}

TEST_P(Audit, FindsWorkAfterTheJoin) {
  const Stream side{device()};
  expect_only(Hazard::unjoined_work, "never waits", [&] {
    side.wait(current());
    first(side);
    current().wait(side);
    second(side);
  });
}

TEST_P(Audit, AMissingJoinIsNotEarlyWorkWhenTheCurrentStreamUsesTheResult) {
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
  options = {.calls = 0};
  EXPECT_TRUE(refuses("number of calls"));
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
