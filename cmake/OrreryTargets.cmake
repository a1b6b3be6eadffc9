# Helpers that give every target the same warnings, include paths and install rules.

function(orrery_warnings target)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers>
    # In a batch, GCC takes each source file for a header.
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  if(ORRERY_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Werror>)
  endif()
endfunction()

# orrery_layer(NAME sources...) compiles the current folder as orrery_NAME, for one of the shared libraries to hold.
# A target that links orrery_NAME_internals sees all its headers. The applications never do, and see only those in
# include/.
function(orrery_layer name)
  set(target orrery_${name})
  add_library(${target} OBJECT ${ARGN})
  orrery_warnings(${target})
  target_compile_options(${target} PRIVATE -fno-semantic-interposition -fvisibility-inlines-hidden)
  target_link_libraries(${target} PRIVATE ${target}_internals)

  add_library(${target}_internals INTERFACE)
  target_compile_features(${target}_internals INTERFACE cxx_std_20)
  target_include_directories(${target}_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(${target}_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
    if(MPI_FOUND)
      install(DIRECTORY include/ TYPE INCLUDE)
    else()
      install(DIRECTORY include/ TYPE INCLUDE PATTERN mpi.hpp EXCLUDE)
    endif()
  endif()
endfunction()

# orrery_builds_on(TARGET layers...) lets a target use the internals of lower layers.
function(orrery_builds_on target)
  foreach(layer ${ARGN})
    target_link_libraries(${target} PRIVATE orrery_${layer}_internals)
  endforeach()
endfunction()

# orrery_cuda_kernels(NAME RUNTIME sources...) makes a static library of .cu files.
function(orrery_cuda_kernels name runtime)
  add_library(${name} STATIC ${ARGN})
  # This also drops the options of an enclosing project, which are not meant for nvcc.
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES OFF COMPILE_OPTIONS -arch=${ORRERY_CUDA_ARCHITECTURE})
  target_link_libraries(${name} PRIVATE ${runtime})
endfunction()

# orrery_exports(TARGET MAP) leaves a shared library only the symbols that a linker version script names. The
# library also stays loaded after dlclose, since its threads and its handlers for exit and for MPI_Finalize do.
function(orrery_exports target map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${map} LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${map})
endfunction()

# orrery_library(NAME DESCRIPTION text LAYERS ... [BUILDS_ON library]) makes what programs link: the shared library Orrery::NAME, with
# its pkg-config file. It holds those layers whole, and takes the rest from Orrery::orrery.
function(orrery_library name)
  cmake_parse_arguments(ARG "" "DESCRIPTION;BUILDS_ON" "LAYERS" ${ARGN})
  string(REGEX REPLACE "^orrery_orrery$" orrery file orrery_${name})
  set(target lib${file})
  add_library(${target} SHARED)
  add_library(Orrery::${name} ALIAS ${target})
  # Much of the API is templates, so a binary needs the minor version that it was built for.
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} EXPORT_NAME ${name} INSTALL_RPATH $ORIGIN
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  orrery_exports(${target} ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  if(NOT name STREQUAL "orrery")
    target_link_libraries(${target} PUBLIC liborrery)
    set(pc_requires orrery)
  endif()
  if(ARG_BUILDS_ON)
    target_link_libraries(${target} PUBLIC liborrery_${ARG_BUILDS_ON})
    set(pc_requires orrery-${ARG_BUILDS_ON})
  endif()
  if(NOT ORRERY_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()

  foreach(layer ${ARG_LAYERS})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:orrery_${layer}>)
    get_target_property(folder orrery_${layer} SOURCE_DIR)
    if(EXISTS ${folder}/include)
      target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${folder}/include>)
    endif()
    get_target_property(dependencies orrery_${layer} LINK_LIBRARIES)
    list(FILTER dependencies EXCLUDE REGEX "^(orrery_|Orrery::)")
    target_link_libraries(${target} PRIVATE ${dependencies})
  endforeach()
  install(TARGETS ${target} EXPORT OrreryTargets)

  string(REPLACE _ - package ${file})
  file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${package}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
