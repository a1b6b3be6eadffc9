# Programs written for StarPU, which are not part of this repository, with drivers of ours.
set(starpu_reference ${PROJECT_SOURCE_DIR}/../shared/starpu/reference)
set(CMAKE_UNITY_BUILD OFF)

# starpu_reference_test(NAME FILE file [SOURCES ...] [COMMAND ...]) builds the program reference_NAME from
# SOURCES, which need that file, and runs it or COMMAND with an empty model store. Status 77 is a skip.
function(starpu_reference_test name)
  cmake_parse_arguments(ARG "" "FILE" "SOURCES;COMMAND" ${ARGN})
  set(test StarpuReference.${name})
  if(NOT EXISTS ${starpu_reference}/${ARG_FILE})
    add_test(NAME ${test} COMMAND sh -c "echo 'no ${starpu_reference}/${ARG_FILE}'; exit 77")
  else()
    add_executable(reference_${name} ${ARG_SOURCES})
    target_include_directories(reference_${name} SYSTEM PRIVATE companions ${starpu_reference})
    target_compile_definitions(reference_${name}
      PRIVATE STARPU_USE_DEPRECATED_API cudaThreadSynchronize=cudaDeviceSynchronize)
    # One of the files checks its results with assert.
    target_compile_options(reference_${name} PRIVATE -UNDEBUG)
    target_link_libraries(reference_${name} PRIVATE orrery_starpu m)
    set_target_properties(reference_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    add_test(NAME ${test}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_new_home ${ARG_COMMAND} $<TARGET_FILE:reference_${name}>)
  endif()
  set_tests_properties(${test} PROPERTIES TIMEOUT 180 LABELS functional SKIP_RETURN_CODE 77)
endfunction()

starpu_reference_test(regression FILE non_linear_regression_based.c
  SOURCES ${starpu_reference}/non_linear_regression_based.c
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_fit $<TARGET_FILE:orrery>)
starpu_reference_test(steering FILE cholesky_models.c SOURCES steering.c ${starpu_reference}/cholesky_models.c)
starpu_reference_test(gemm FILE dw_mult.h SOURCES gemm.c COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_rates)
if(TARGET reference_gemm AND CUDAToolkit_FOUND)
  target_link_libraries(reference_gemm PRIVATE CUDA::cublas)
endif()

include(${CMAKE_CURRENT_SOURCE_DIR}/devices.cmake)
