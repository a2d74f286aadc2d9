// Runs a test once for each back end, and skips it where that back end has no device.
#pragma once

#include <gtest/gtest.h>
#include <streamgauge/streamgauge.h>

#include <cstdlib>
#include <string>
#include <string_view>

namespace streamgauge {

// Follows the audit's advice, because a gate also blocks streams that share its hardware queue.
inline const int connections_set = setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", /*replace=*/0);

class OnDevice : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    try {
      device();
    } catch (const Error& error) {
      if (error.cause() != Cause::unavailable) throw;
      GTEST_SKIP() << error.what();
    }
  }
  static Device device() { return Device{GetParam()}; }
};

#define ON_BACKENDS(suite, ...)                                   \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__), \
                           [](const auto& test) { return std::string{test.param}; })

// Succeeds if `call` throws an Error with that cause, whose message contains `words`.
template <class Call>
testing::AssertionResult fails(Cause cause, std::string_view words, Call call) {
  try {
    call();
  } catch (const Error& error) {
    const std::string message = error.what();
    if (error.cause() == cause && message.find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "cause " << static_cast<int>(error.cause()) << ": " << message;
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace streamgauge
