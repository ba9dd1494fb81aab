# The targets of ROCm's packages. Each is the emulator, and this file lies under all their names.
get_filename_component(_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
foreach(_target hip::host hip::device hip::amdhip64 hip-lang::host hip-lang::device hip::hipcub
                hip::hiprand roc::hipblas roc::rocblas roc::rocprim roc::rocrand roc::rocthrust)
  if(NOT TARGET ${_target})
    add_library(${_target} INTERFACE IMPORTED)
    set_target_properties(${_target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_root}/include"
                                                INTERFACE_LINK_LIBRARIES "${_root}/lib/libamdhip64.so")
  endif()
endforeach()
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
set(hip_INCLUDE_DIRS "${_root}/include")
set(HIP_INCLUDE_DIRS "${_root}/include")
set(HIP_LIBRARIES hip::host)
set(HIP_HIPCC_EXECUTABLE "${_root}/bin/hipcc")
set(HIP_PLATFORM amd)
