// Tests the lstm cases against a cuDNN stand-in with known costs. The bounds hold under any machine
// load.
#include <gtest/gtest.h>

#include <set>
#include <thread>

#include "harness/case.h"
#include "harness/sampler.h"
#include "lstm/tests/cudnn_stand_in.h"
#include "tests/cuda/stand_in/stand_in.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;
namespace cudnn = stand_in::cudnn;

class StandInLstm : public testing::Test {
 protected:
  void TearDown() override {
    cudnn::time_to_set_stream = cudnn::time_to_run = {};
    cudnn::streams_set = cudnn::streams_run = nullptr;
  }
  static Duration cost_of(const std::string& name) {
    Plan plan{1ms};
    return run_case(find_cases(name).at(0), Device{"cuda"}, plan).cost;
  }
  std::set<cudaStream_t> last_two() const { return {streams.end() - 2, streams.end()}; }

  std::vector<cudaStream_t> streams;
};

TEST_F(StandInLstm, SetStreamCasesTimeCudnnSetStream) {
  cudnn::time_to_set_stream = 50us;
  cudnn::streams_set = &streams;
  EXPECT_GE(cost_of("lstm/set_stream/same"), 50us);
  EXPECT_EQ(last_two().size(), 1);
  EXPECT_GE(cost_of("lstm/set_stream/other"), 50us);
  EXPECT_EQ(last_two().size(), 2);
}

TEST_F(StandInLstm, TwoStreamsIncludeAllWorkAndAreSerialOnlyOnTheDefaultStream) {
  cudnn::time_to_run = 40ms;
  cudnn::streams_run = &streams;
  EXPECT_GE(cost_of("lstm/two_streams/current_stream"), 40ms);
  EXPECT_EQ(last_two().size(), 2);
  EXPECT_FALSE(last_two().contains(cudaStreamLegacy));
  EXPECT_GE(cost_of("lstm/two_streams/default_stream"), 80ms);
  EXPECT_EQ(last_two(), std::set{cudaStreamLegacy});
}

TEST_F(StandInLstm, TwoThreadsQueueTheWorkBeforeTimingStarts) {
  std::set<std::thread::id> threads;
  const stand_in::Watch watch{[&](std::string_view call) {
    if (call != "cudaLaunchHostFunc") return;  // The stand-in's forward pass makes this call.
    threads.insert(std::this_thread::get_id());
    Clock::skipped += Clock::duration{1h}.count();
  }};
  EXPECT_LT(cost_of("lstm/two_streams/current_stream"), 1h);
  EXPECT_EQ(threads.size(), 2);
  Clock::skipped = 0;
}

}  // namespace
}  // namespace streamgauge::bench
