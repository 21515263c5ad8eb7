@HEADING@
# Include it after project() and before the targets, or configure with
# -DCMAKE_PROJECT_INCLUDE=THIS-FILE. It needs CMake 3.21, and Make or Ninja.
include_guard(GLOBAL)
get_property(phasewright_other GLOBAL PROPERTY phasewright_included)
if(phasewright_other)
  message(FATAL_ERROR "A build can have only one tuned program, and has ${phasewright_other}")
endif()
set_property(GLOBAL PROPERTY phasewright_included "${CMAKE_CURRENT_LIST_FILE}")
get_directory_property(phasewright_earlier BUILDSYSTEM_TARGETS)
foreach(phasewright_target IN LISTS phasewright_earlier)
  get_target_property(phasewright_type ${phasewright_target} TYPE)
  if(NOT phasewright_type MATCHES "UTILITY|INTERFACE")
    message(FATAL_ERROR "${phasewright_target} would not be tuned: include this file before it")
  endif()
endforeach()
get_directory_property(phasewright_earlier SUBDIRECTORIES)
if(phasewright_earlier)
  message(WARNING "Nothing is tuned in ${phasewright_earlier}, which came before this file")
endif()

file(WRITE "${CMAKE_BINARY_DIR}/phasewright/home" "${CMAKE_CURRENT_LIST_DIR}")
file(WRITE "${CMAKE_BINARY_DIR}/phasewright/cc" [@FENCE@[
@SCRIPT@]@FENCE@])
foreach(phasewright_step C_COMPILER CXX_COMPILER C_LINKER CXX_LINKER)
  set(CMAKE_${phasewright_step}_LAUNCHER sh "${CMAKE_BINARY_DIR}/phasewright/cc")
endforeach()
# So that a new recipe rebuilds the objects.
add_compile_definitions(PHASEWRIGHT_@HASH@)
