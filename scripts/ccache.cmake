# Included by the presets: compiles through ccache when it is installed.
# Paths are hashed relative to the checkout, so that checkouts in different folders share their results.
# The dependency files identify a compilation, which spares a run of the preprocessor for each.
find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM)
  foreach(language C CXX CUDA)
    set(CMAKE_${language}_COMPILER_LAUNCHER
      env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 "${CCACHE_PROGRAM}")
  endforeach()
endif()
