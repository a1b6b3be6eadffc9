orrery_test(api_tests LABEL concurrency
  SOURCES allotment_test.cpp batch_test.cpp callback_test.cpp codelet_test.cpp data_test.cpp deadlock_test.cpp event_test.cpp
    failed_copy_test.cpp failure_test.cpp garbage_test.cpp many_test.cpp modes_test.cpp recursion_test.cpp
    spill_test.cpp submission_test.cpp
  LINK orrery_test_support orrery_session_internals orrery_devices_internals orrery_core_internals)

orrery_test(split_tests LABEL concurrency
  SOURCES refusal_test.cpp together_test.cpp split_flaws_test.cpp split_lifetime_test.cpp split_test.cpp
  LINK orrery_test_support orrery_session_internals orrery_devices_internals orrery_core_internals
    orrery_cluster_internals orrery_models_internals)

orrery_test(random_tests LABEL concurrency SOURCES field_test.cpp random_graph_test.cpp replay_test.cpp
  LINK orrery_test_support)

orrery_test(trace_tests LABEL library SOURCES trace_clock_test.cpp trace_test.cpp
  LINK orrery_test_support orrery_session_internals orrery_devices_internals orrery_core_internals
    orrery_cluster_internals orrery_models_internals nlohmann_json::nlohmann_json)

# A program of its own, since it stands in for a mount with no locks.
orrery_test(trace_file_tests SOURCES trace_file_test.cpp LINK orrery_core_internals nlohmann_json::nlohmann_json)
target_link_options(trace_file_tests PRIVATE LINKER:--wrap=fcntl)

orrery_test(prediction_tests SOURCES locale_test.cpp machine_file_test.cpp predict_test.cpp temporary_path_test.cpp
  LINK orrery_test_support orrery_devices_internals orrery_core_internals)

# A program of its own, since it replaces operator new.
orrery_test(allocation_tests SOURCES allocation_test.cpp LINK orrery_test_support)

# The same file must compile as it is. With any one of its mistakes, the compiler must give that error.
set(includes $<TARGET_PROPERTY:orrery_test_support,INCLUDE_DIRECTORIES>)
function(compilation_test mistake)
  add_test(NAME Compilation.${mistake} COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only "-I$<JOIN:${includes},;-I>" -D${mistake}
      ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp)
  set_tests_properties(Compilation.${mistake} PROPERTIES TIMEOUT 120 LABELS functional)
  if(ARGN)
    set_tests_properties(Compilation.${mistake} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*(${ARGN})")
  endif()
endfunction()
compilation_test(NONE)
compilation_test(WRITE_THROUGH_IN "read-only|const value")
compilation_test(WRITE_THROUGH_IN_OF_A_LAMBDA "read-only|const value")
compilation_test(HANDLE_WITHOUT_MODE "a handle needs a mode")
compilation_test(CAPTURING_KERNEL "functions cannot capture: pass the values as parameters")
compilation_test(MANY_WITHOUT_MODE "Many takes a mode")

if(CUDAToolkit_NVCC_EXECUTABLE)
  add_test(NAME Compilation.WithNvcc COMMAND_EXPAND_LISTS
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -Werror all-warnings "-I$<JOIN:${includes},;-I>"
      -c ${CMAKE_CURRENT_SOURCE_DIR}/with_nvcc.cu)
  set_tests_properties(Compilation.WithNvcc PROPERTIES TIMEOUT 180 LABELS functional)
endif()
