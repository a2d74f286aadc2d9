#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "harness/case.h"
#include "harness/sampler.h"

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
  EXPECT_EQ(run_case(cases.at(1), Device{"immediate"}, plan).cost, 7ns);
  EXPECT_EQ(cases.at(0).revision, 3);
  EXPECT_EQ(cases.at(1).revision, 7);
}

TEST(Axes, ThrowForAnUnknownNameOrTheWrongType) {
  const CaseSpec spec = expand_axes({{}, "test/case", "A test.", {{"n", {3}}}}).at(0);
  EXPECT_THROW(spec.axis("m"), std::logic_error);
  EXPECT_THROW(spec.axis<Timing>("n"), std::logic_error);
}

TEST(Axes, TakePlainNamesAndAnyIntegerType) {
  const std::size_t large = std::size_t{1} << 40U;
  const auto cases = expand_axes({{}, "a", "", {{"kind", {"x", "y"}}, {"n", {0, large}}}});
  EXPECT_EQ(cases.at(2).name, "a/kind:y/n:0");
  EXPECT_EQ(cases.at(2).axis<std::string>("kind"), "y");
  EXPECT_EQ(cases.at(1).axis<std::size_t>("n"), large);
  EXPECT_THROW(cases.at(1).axis<int>("n"), std::logic_error);
  const CaseSpec negative{.run = {}, .name = "a", .description = "", .axes = {{"n", {-1}}}};
  EXPECT_EQ(negative.axis<int>("n"), -1);
  EXPECT_THROW(negative.axis<std::size_t>("n"), std::logic_error);
}

std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const std::logic_error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Axes, AnUnknownNameListsTheKnownOnes) {
  const CaseSpec spec = expand_axes({{}, "a", "", {{"m", {1}}, {"n", {3}}}}).at(0);
  EXPECT_EQ(error_of([&] { spec.axis("k"); }), "the case has no axis 'k'; it has m, n");
}

TEST(Catalogue, ExplainsWhatIsWrongWithADeclaration) {
  const auto body = [](Case&) {};
  const std::vector<std::pair<std::vector<CaseSpec>, std::string>> examples{
      {{{body, "a/b", "", {{"n", {}}}}}, "the axis 'n' of the case 'a/b' has no values"},
      {{{body, "a/b", "", {{"n", {1}}, {"n", {2}}}}},
       "the axis 'n' of the case 'a/b' is declared twice"},
      {{{body, "a/b", "", {{"n", {1, 2, 1}}}}}, "has the value 1 twice"},
      {{{body, "a/b", "", {{"", {1}}}}}, "the axis '' of the case 'a/b' has an invalid name"},
      {{{body, "a/b", "", {{"n/m", {1}}}}}, "has an invalid name"},
      {{{body, "a/{m}", "", {{"n", {1}}}}}, "has a placeholder that names no axis"},
      {{{body, "a/b", "", {{"iterations", {5}}}}},
       "'iterations:5', which Google Benchmark reserves"},
      {{{body, "a/b", "", {{"n", {"two words"}}}}}, "'a/b/n:two words' is not a valid name"},
      {{{body, "", ""}}, "'' is not a valid name for a case"},
      {{{body, "a//b", ""}}, "'a//b' is not a valid name"},
      {{{body, "a/", ""}}, "'a/' is not a valid name"},
      {{{{}, "a", ""}}, "has no body"},
      {{{.run = body, .name = "a", .description = "", .counters = {{"x", "", "up"}}}},
       "use lower, higher"},
      {{{body, "a/{n}", "", {{"n", {1}}}}, {body, "a/1", ""}}, "two cases are named 'a/1'"},
      {{{body, "gemm<float>/v1.2", "", {{"n", {-1}}}}}, "no error"}};
  for (const auto& example : examples) {
    const std::string error = error_of([&] { make_catalogue(example.first); });
    EXPECT_NE(error.find(example.second), std::string::npos) << error;
  }
}

}  // namespace
}  // namespace streamgauge::bench
