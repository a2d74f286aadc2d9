target_sources(streamgauge_runtime PRIVATE
  backends.cpp
  cache_flush.cpp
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
  timer.cpp
  yield.cpp)
