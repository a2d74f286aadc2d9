target_sources(streamgauge_runtime PRIVATE
  audit.cpp
  evidence.cpp
  experiments.cpp
  pacer.cpp
  races.cpp
  report.cpp
  subject_runner.cpp
  waiting.cpp
  watched_gate.cpp)
