#include "stand_in/nvml.h"

#include <map>
#include <string>

#include "on_device.h"
#include "stand_in/model.h"

namespace streamgauge {
namespace {

std::map<std::string, std::string> facts(const stand_in::Processes& running, bool has_context) {
  stand_in::set_processes(running);
  stand_in::Call{"a test"}.has_context(1) = has_context;
  const auto all = Device{"cuda:1"}.info().facts;
  return {all.begin(), all.end()};
}

TEST(StandInNvml, DescribesTheCard) {
  auto card = facts({.compute = {7}}, true);
  EXPECT_EQ(card["driver_version"], "1.2.3");
  EXPECT_EQ(card["gpu_sm_clock_mhz"], "1000");
  EXPECT_EQ(card["gpu_memory_clock_mhz"], "2000");
  EXPECT_EQ(card["gpu_throttle_reasons"], "power cap, hardware thermal limit");
  EXPECT_EQ(card["mig"], "off");
  EXPECT_EQ(card["persistence_mode"], "off");
  EXPECT_EQ(card["confidential_computing"], "on");
  EXPECT_EQ(card["mps"], "off");
  EXPECT_EQ(card["display_watchdog"], "off");
}

std::string others(const stand_in::Processes& running, bool has_context = true) {
  return facts(running, has_context)["gpu_other_processes"];
}

TEST(StandInNvml, CountsThisProcessOnlyIfItUsesTheCard) {
  EXPECT_EQ(others({}, false), "0");
  EXPECT_EQ(others({.compute = {7}}, false), "1");
  EXPECT_EQ(others({.compute = {7}}), "0");
  EXPECT_EQ(others({.compute = {7, 8, 9}}), "2");
  EXPECT_EQ(others({.compute = {0, 0, 0}}), "2") << "a container may hide the IDs";
  EXPECT_EQ(others({}), "") << "a list that misses us may miss others";
}

TEST(StandInNvml, CountsADesktop) {
  EXPECT_EQ(others({.compute = {7}, .graphics = {3}}), "1");
  EXPECT_EQ(others({.compute = {7, 8}, .graphics = {3, 8}}), "2") << "8 does both";
  EXPECT_EQ(others({.graphics = {3}}), "1");
}

TEST(StandInNvml, CountsTheOtherClientsOfMpsButNotItsServer) {
  EXPECT_EQ(others({.compute = {2}, .mps_clients = {7}}), "0");
  EXPECT_EQ(others({.compute = {2}, .mps_clients = {7, 8, 9}}), "2");
  EXPECT_EQ(others({.compute = {2, 7, 8}, .mps_clients = {7, 8}}), "1");
}

}  // namespace
}  // namespace streamgauge
