#include <chrono>
#include <map>
#include <regex>
#include <set>

#include "harness/case.h"
#include "harness/sampler.h"
#include "on_device.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

TEST(Catalogue, NamesAreUniqueAndDescriptionsAreSentences) {
  const std::regex identity{"[a-z_]+(/[a-z0-9_]+){1,2}"};
  std::set<std::string> names;
  for (const auto& spec : find_cases("")) {
    EXPECT_TRUE(std::regex_match(spec.name, identity)) << spec.name;
    EXPECT_TRUE(names.insert(spec.name).second) << spec.name;
    EXPECT_TRUE(spec.description.ends_with('.')) << spec.name;
  }
}

using Cases = OnDevice;
ON_BACKENDS(Cases, "cuda", "host", "immediate", "example", "opencl");

TEST_P(Cases, EachRunsAndReportsTheCountersThatItDeclares) {
  for (const auto& spec : find_cases("")) {
    if (why_skipped(spec, device())) continue;
    SCOPED_TRACE(spec.name);
    Plan plan{Duration::zero(), 3};
    std::map<std::string, double> counters;
    EXPECT_NO_THROW(counters = run_case(spec, device(), plan).counters);
    for (const auto& counter : spec.counters) {
      EXPECT_TRUE(counters.erase(counter.name) == 1 || counter.name == "p99_ns") << counter.name;
    }
    EXPECT_EQ(counters.size(), 0U) << "the case reports counters that it does not declare";
  }
}

// This checks only a lower bound, which holds under any machine load.
TEST_P(Cases, MeasuredTimeIsAtLeastTheLengthOfTheWork) {
  for (const auto& spec : find_cases("timing/error_.*/20us")) {
    if (why_skipped(spec, device())) continue;
    Plan plan{1ms};
    const auto [cost, counters, notes, warning] = run_case(spec, device(), plan);
    EXPECT_GE(cost, 18us) << spec.name;  // A GPU's timer may tick only once per microsecond.
    EXPECT_EQ(counters.at("work_ns"), 20'000);
    EXPECT_DOUBLE_EQ(counters.at("error_ns"), cost.count() - 20'000);
  }
}

}  // namespace
}  // namespace streamgauge::bench
