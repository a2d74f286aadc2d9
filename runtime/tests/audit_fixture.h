#pragma once

#include <streamgauge/audit.h>

#include <atomic>
#include <functional>
#include <string_view>
#include <vector>

#include "on_device.h"

namespace streamgauge {

using Hazards = std::vector<Hazard>;

// Operations that turn x into y, in two steps. The values are atomic because the faulty ones race.
class AuditFixture : public OnDevice {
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

}  // namespace streamgauge
