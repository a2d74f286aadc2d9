#include <gtest/gtest.h>

#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/case.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;
using Strings = std::vector<std::string>;

Strings field_of(const std::vector<CaseSpec>& cases, std::string CaseSpec::* field) {
  Strings values;
  values.reserve(cases.size());
  for (const auto& spec : cases) values.push_back(spec.*field);
  return values;
}

TEST(Axes, AreAppendedToANameThatDoesNotMentionThem) {
  const auto cases = expand_axes({{}, "mine/spin", "A task.", {{"us", {10, 100, 1000}}}});
  EXPECT_EQ(field_of(cases, &CaseSpec::name),
            (Strings{"mine/spin/us:10", "mine/spin/us:100", "mine/spin/us:1000"}));
  EXPECT_EQ(field_of(cases, &CaseSpec::name_template), Strings(3, "mine/spin/us:{us}"));
}

TEST(Axes, GenerateEveryCombinationAndKeepVariantsInTheTemplate) {
  const Axis events{"events", {{"on", "timed", Timing::on}, {"off", "untimed", Timing::off}}};
  const Axis streams{"streams", {1, 8}, "idle stream", "streams"};
  const auto cases =
      expand_axes({{}, "a/{events}/{streams}", "{streams}, {events}.", {events, streams}});
  EXPECT_EQ(field_of(cases, &CaseSpec::name),
            (Strings{"a/on/1streams", "a/on/8streams", "a/off/1streams", "a/off/8streams"}));
  EXPECT_EQ(cases.front().description, "1 idle stream, timed.");
  EXPECT_EQ(cases.back().description, "8 idle streams, untimed.");
  EXPECT_EQ(cases.back().name_template, "a/off/{streams}");
  EXPECT_EQ(cases.back().axis<Timing>("events"), Timing::off);
  EXPECT_EQ(cases.back().axis("streams"), 8);
}

TEST(Axes, LabelADurationInItsLargestWholeUnit) {
  const auto cases = expand_axes({{}, "{length}", "", {{"length", {5ns, 1500us, 2000us, 3s}}}});
  EXPECT_EQ(field_of(cases, &CaseSpec::name), (Strings{"5ns", "1500us", "2ms", "3s"}));
  EXPECT_EQ(cases[2].axis<std::chrono::nanoseconds>("length"), 2ms);
}

TEST(Axes, AreVisibleToConfigureAndToTheBody) {
  const auto cases =
      expand_axes({.run = [](Case& c) { c.sample(1, [&] { return c.axis("n") * 1ns; }); },
                   .name = "test/case",
                   .description = "A test.",
                   .axes = {{"n", {3, 7}}},
                   .configure = [](CaseSpec& spec) { spec.revision = spec.axis<int>("n"); }});
  Plan plan{1us, 3};
  EXPECT_EQ(Case::run(cases.at(1), Device{"immediate"}, plan).cost, 7ns);
  EXPECT_EQ(cases.at(0).revision, 3);
  EXPECT_EQ(cases.at(1).revision, 7);
}

TEST(Axes, ThrowForAnUnknownNameOrTheWrongType) {
  const CaseSpec spec = expand_axes({{}, "test/case", "A test.", {{"n", {3}}}}).at(0);
  EXPECT_THROW(spec.axis("m"), std::logic_error);
  EXPECT_THROW(spec.axis<Timing>("n"), std::logic_error);
}

}  // namespace
}  // namespace streamgauge::bench
