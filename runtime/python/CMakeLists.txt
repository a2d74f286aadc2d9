# The Python module. Each feature's file registers itself with STREAMGAUGE_SUBMODULE.
if(NOT STREAMGAUGE_HAS_PYTHON)
  return()
endif()

# An object library, so that the tests can link it a second time against the stand-in for CUDA.
add_library(streamgauge_bindings OBJECT)
streamgauge_sources(streamgauge_bindings . *.cpp)
set_target_properties(streamgauge_bindings PROPERTIES POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(streamgauge_bindings
  PUBLIC streamgauge::runtime PRIVATE pybind11::headers Python::Module)
# Nearly all of this is pybind11's code, for which more optimization only slows the compilation.
target_compile_options(streamgauge_bindings PRIVATE -O1)
streamgauge_precompile(streamgauge_bindings pybind11/pybind11.h pybind11/stl.h)

function(streamgauge_python_module target folder)
  add_library(${target} MODULE)
  target_link_libraries(${target} PRIVATE streamgauge_bindings ${ARGN})
  # PyTorch brings its own CUDA runtime into the process, and the two must not share symbols.
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _runtime PREFIX ""
                        SUFFIX ".${Python_SOABI}.so" LIBRARY_OUTPUT_DIRECTORY "${folder}/python")
  # An RPATH on the module would hide the interpreter's. Under conda the module would then load the
  # system's C++ library, which is too old for a PyTorch that is imported afterwards.
  set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON INSTALL_RPATH "")
endfunction()
streamgauge_python_module(streamgauge_python "${PROJECT_BINARY_DIR}")
