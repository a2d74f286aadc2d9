#include "checker/rule.h"

#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace streamgauge::check {
namespace {

std::string error_of(const char* first, const char* second) {
  try {
    check_ids(std::vector<Rule>{{nullptr, first, ""}, {nullptr, second, ""}});
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "";
}

TEST(Rules, NeedValidAndUniqueIds) {
  EXPECT_EQ(error_of("mine.a", "mine.b"), "");
  EXPECT_EQ(error_of("mine.a", "mine.a"), "two rules are named 'mine.a'; rename one of them");
  EXPECT_TRUE(
      error_of("mine.a", "my rule").starts_with("'my rule' is not a valid name for a rule"));
}

}  // namespace
}  // namespace streamgauge::check
