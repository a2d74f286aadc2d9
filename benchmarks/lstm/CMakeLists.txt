# An LSTM for the audit's tests and the lstm cases. It uses the CPU on `host` and cuDNN on `cuda`.
add_library(streamgauge_lstm STATIC batch.cpp host_library.cpp lstm.cpp model.cpp)
target_link_libraries(streamgauge_lstm PUBLIC streamgauge::runtime)

# Only cuDNN's header is needed to build. The library is loaded at run time, if it is installed.
if(STREAMGAUGE_HAS_CUDA)
  find_path(STREAMGAUGE_CUDNN cudnn_adv.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV CUDNN_ROOT
            PATH_SUFFIXES include DOC "The folder of cuDNN 9's headers, or OFF")
endif()
if(STREAMGAUGE_HAS_CUDA AND STREAMGAUGE_CUDNN)
  file(STRINGS "${STREAMGAUGE_CUDNN}/cudnn_adv.h" has_cudnn REGEX "define CUDNN_ADV_MAJOR 9$")
endif()
set(STREAMGAUGE_HAS_CUDNN "${has_cudnn}" PARENT_SCOPE)
if(has_cudnn)
  target_sources(streamgauge_lstm PRIVATE cuda/descriptors.cpp cuda/library.cpp cuda/load.cpp)
  target_include_directories(streamgauge_lstm SYSTEM PUBLIC "${STREAMGAUGE_CUDNN}")
  target_link_libraries(streamgauge_lstm PRIVATE ${CMAKE_DL_LIBS})
else()
  target_sources(streamgauge_lstm PRIVATE cuda/absent.cpp)
endif()
