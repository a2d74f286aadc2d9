target_sources(streamgauge_runtime PRIVATE
  audit.cpp
  experiments.cpp
  forks.cpp
  report.cpp
  subject_runner.cpp
  watched_gate.cpp)
