#pragma once

// Appends the line number to `stem`, for macros that define a function and register it.
#define STREAMGAUGE_UNIQUE(stem) STREAMGAUGE_JOIN(stem, __LINE__)
#define STREAMGAUGE_JOIN(a, b) STREAMGAUGE_JOIN_EXPANDED(a, b)
#define STREAMGAUGE_JOIN_EXPANDED(a, b) a##_##b
