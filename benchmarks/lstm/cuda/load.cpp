// This function has its own file, so that the linker omits it when the test stand-in defines
// `find`.
#include <dlfcn.h>

#include "lstm/cuda/calls.h"

namespace streamgauge::lstm::cudnn {

void* find(const char* name) {
  static void* const library = dlopen("libcudnn.so.9", RTLD_NOW);  // never closed
  if (library == nullptr) {
    throw Error{Cause::unavailable,
                "libcudnn.so.9 cannot be loaded; install cuDNN 9, or add its folder to "
                "LD_LIBRARY_PATH"};
  }
  if (void* const function = dlsym(library, name)) return function;
  throw Error{Cause::unavailable, std::string{"libcudnn.so.9 has no "} + name + "; reinstall it"};
}

}  // namespace streamgauge::lstm::cudnn
