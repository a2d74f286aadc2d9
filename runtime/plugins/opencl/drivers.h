#pragma once

namespace opencl {

// Explains why the loader lists no platform. The loader silently skips a driver that fails to load,
// so this tries to load each installed driver itself. The text stays valid until the process ends.
const char* why_no_platform();

}  // namespace opencl
