# The Python package. In the build folder it is complete in python/, for PYTHONPATH. pip installs the component "python".
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(orrery_python NB_SUPPRESS_WARNINGS NOMINSIZE
  native/arrays.cpp
  native/bound_runtime.cpp
  native/checkpoints.cpp
  native/dlpack.cpp
  native/interpreter.cpp
  native/matrices.cpp
  native/module.cpp
  native/tasks.cpp)
orrery_warnings(orrery_python)
# The bindings only pass calls on, and would take twice as long to optimise fully.
foreach(target orrery_python nanobind-static)
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
endforeach()
# The linters have no business with it.
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
orrery_builds_on(orrery_python session core devices models policies cluster)
target_link_libraries(orrery_python PRIVATE Orrery::checkpoint Orrery::io Orrery::mpi)
target_compile_definitions(orrery_python PRIVATE
  ORRERY_VERSION="${PROJECT_VERSION}" $<$<BOOL:${MPI_FOUND}>:ORRERY_PYTHON_MPI>)

set(package ${PROJECT_BINARY_DIR}/python/orrery)
set_target_properties(orrery_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/orrery orrery/*.py orrery/*.pyi orrery/py.typed)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/orrery/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS orrery_python DESTINATION . COMPONENT python)
  install(TARGETS orrery liborrery liborrery_checkpoint liborrery_io liborrery_linalg liborrery_mpi COMPONENT python)
endif()
