#include "nvml.h"

#include <cstdio>
#include <utility>

namespace {

enum Status { success = 0, uninitialized = 1, not_supported = 3, insufficient_size = 7 };

struct Process {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

int users = 0;
stand_in::Processes processes;

Status list(const std::vector<unsigned>& ids, unsigned* count, Process* entries) {
  if (std::exchange(*count, ids.size()) < ids.size()) return insufficient_size;
  for (const unsigned id : ids) *entries++ = {id, 0, 0, 0};
  return success;
}

}  // namespace

void stand_in::set_processes(Processes running) { processes = std::move(running); }

extern "C" {

Status nvmlInit_v2() {
  ++users;
  return success;
}

Status nvmlShutdown() { return users-- > 0 ? success : uninitialized; }

Status nvmlSystemGetDriverVersion(char* version, unsigned length) {
  std::snprintf(version, length, "1.2.3");
  return success;
}

Status nvmlDeviceGetHandleByPciBusId_v2(const char* /*bus_id*/, void** card) {
  *card = &processes;
  return users > 0 ? success : uninitialized;
}

// Clocks are numbered graphics, SM, memory and video.
Status nvmlDeviceGetClockInfo(void* /*card*/, int clock, unsigned* megahertz) {
  *megahertz = 1000 * clock;
  return success;
}

Status nvmlDeviceGetCurrentClocksThrottleReasons(void* /*card*/, unsigned long long* mask) {
  constexpr unsigned power_cap = 0x4;
  constexpr unsigned hardware_thermal = 0x40;
  *mask = power_cap | hardware_thermal;
  return success;
}

Status nvmlDeviceGetMigMode(void* /*card*/, unsigned* /*mode*/, unsigned* /*pending*/) {
  return not_supported;
}

Status nvmlDeviceGetPersistenceMode(void* /*card*/, unsigned* mode) {
  *mode = 0;
  return success;
}

// Its fields are the environment, the feature's state and the mode of the developer tools.
Status nvmlSystemGetConfComputeState(unsigned* fields) {
  fields[0] = 2, fields[1] = 1, fields[2] = 0;
  return success;
}

Status nvmlDeviceGetComputeRunningProcesses_v3(void* /*card*/, unsigned* count, Process* entries) {
  return list(processes.compute, count, entries);
}

Status nvmlDeviceGetGraphicsRunningProcesses_v3(void* /*card*/, unsigned* count, Process* entries) {
  return list(processes.graphics, count, entries);
}

Status nvmlDeviceGetMPSComputeRunningProcesses_v3(void* /*card*/, unsigned* count,
                                                  Process* entries) {
  return list(processes.mps_clients, count, entries);
}

}  // extern "C"
