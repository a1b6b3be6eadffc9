# Helpers that give every target the same warnings, include paths and install rules.

function(orrery_warnings target)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers>)
  if(ORRERY_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Werror>)
  endif()
endfunction()

# orrery_layer(NAME sources...) makes the library orrery_NAME from the current folder.
# Whoever links it sees the public headers in include/. Its other headers are seen only by targets that
# also link orrery_NAME_internals, which the applications never do.
function(orrery_layer name)
  set(target orrery_${name})
  add_library(${target} STATIC ${ARGN})
  orrery_warnings(${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(${target} PUBLIC
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    if(MPI_FOUND)
      install(DIRECTORY include/ TYPE INCLUDE)
    else()
      install(DIRECTORY include/ TYPE INCLUDE PATTERN mpi.hpp EXCLUDE)
    endif()
  endif()

  # Other projects know it as Orrery::NAME, and the runtime as Orrery::orrery.
  string(REGEX REPLACE "^runtime$" orrery exported ${name})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${exported})
  add_library(Orrery::${exported} ALIAS ${target})
  install(TARGETS ${target} EXPORT OrreryTargets)

  add_library(${target}_internals INTERFACE)
  target_include_directories(${target}_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target}_internals INTERFACE ${target})
endfunction()

# orrery_builds_on(TARGET layers...) lets a target use the internals of lower layers.
function(orrery_builds_on target)
  foreach(layer ${ARGN})
    target_link_libraries(${target} PRIVATE orrery_${layer} $<BUILD_INTERFACE:orrery_${layer}_internals>)
  endforeach()
endfunction()
