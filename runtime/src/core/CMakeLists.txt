target_sources(streamgauge_runtime PRIVATE
  backends.cpp
  closures.cpp
  cpu.cpp
  current.cpp
  device.cpp
  diagnosis.cpp
  gate.cpp
  log.cpp
  probe.cpp
  probe_states.cpp
  submission_hook.cpp
  task_runner.cpp
  time.cpp
  yield.cpp)
