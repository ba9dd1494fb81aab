# find_package(hip), for the ROCm that `waveport toolchain install` set up.
get_filename_component(HIP_PACKAGE_PREFIX_DIR "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(HIP_PACKAGE_PREFIX_DIR "${HIP_PACKAGE_PREFIX_DIR}/../../../.." ABSOLUTE)
set(HIP_PLATFORM amd)
set(HIP_COMPILER clang)
set(HIP_RUNTIME rocclr)
foreach(_prefix hip HIP)
  set(${_prefix}_INCLUDE_DIR "${HIP_PACKAGE_PREFIX_DIR}/include")
  set(${_prefix}_INCLUDE_DIRS "${HIP_PACKAGE_PREFIX_DIR}/include")
  set(${_prefix}_LIBRARIES hip::host hip::device)
  set(${_prefix}_HIPCC_EXECUTABLE "${HIP_PACKAGE_PREFIX_DIR}/bin/hipcc")
endforeach()
if(TARGET hip::host)
  return()
endif()

add_library(hip::amdhip64 SHARED IMPORTED)
set_target_properties(hip::amdhip64 PROPERTIES
  IMPORTED_LOCATION "${HIP_PACKAGE_PREFIX_DIR}/lib/libamdhip64.so"
  INTERFACE_INCLUDE_DIRECTORIES "${hip_INCLUDE_DIR}")

add_library(hip::host INTERFACE IMPORTED)
set_target_properties(hip::host PROPERTIES
  INTERFACE_COMPILE_DEFINITIONS "__HIP_PLATFORM_AMD__=1"
  INTERFACE_LINK_LIBRARIES hip::amdhip64)

# With this one, a C++ source is compiled as HIP.
set(_targets ${GPU_TARGETS} ${AMDGPU_TARGETS} ${CMAKE_HIP_ARCHITECTURES})
if(NOT _targets)
  set(_targets gfx942)
endif()
list(REMOVE_DUPLICATES _targets)
list(TRANSFORM _targets PREPEND --offload-arch=)
list(JOIN _targets " " _targets)
add_library(hip::device INTERFACE IMPORTED)
set_target_properties(hip::device PROPERTIES
  INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-x hip ${_targets}>"
  INTERFACE_LINK_LIBRARIES hip::host)
