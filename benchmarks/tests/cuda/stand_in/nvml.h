// A stand-in for NVML, under the real library's name so that the back end's dlopen finds it. It
// describes one throttled card for confidential computing, without MIG or persistence mode, and has
// only the older name for throttling.
#pragma once

#include <vector>

namespace stand_in {

// The IDs of the processes that use the card. An MPS server counts as a compute process.
struct Processes {
  std::vector<unsigned> compute{};
  std::vector<unsigned> graphics{};
  std::vector<unsigned> mps_clients{};
};

void set_processes(Processes running);

}  // namespace stand_in
