# What enable_language(HIP) loads, for the ROCm that `waveport toolchain install` set up.
if(NOT TARGET hip-lang::device)
  get_filename_component(_libraries "${CMAKE_CURRENT_LIST_DIR}/../.." REALPATH)
  add_library(hip-lang::device INTERFACE IMPORTED)
  set_target_properties(hip-lang::device PROPERTIES
    INTERFACE_COMPILE_DEFINITIONS "$<$<COMPILE_LANGUAGE:HIP>:__HIP_PLATFORM_AMD__=1>"
    INTERFACE_LINK_LIBRARIES "${_libraries}/libamdhip64.so")
endif()
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
