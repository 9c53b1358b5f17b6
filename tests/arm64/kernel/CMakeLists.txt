# These need ptrace and perf events, which qemu-user lacks. scripts/check-arm64 --kernel boots a kernel for them.
set(system_sources support/child support/profiling stacks_test harm_test)
list(TRANSFORM system_sources REPLACE ".+" "../../system/\\0.cpp")
add_executable(kernel_tests EXCLUDE_FROM_ALL waiter.cpp repair_test.cpp ${system_sources})
target_include_directories(kernel_tests PRIVATE ../..)
target_link_libraries(kernel_tests PRIVATE rsvp_platform nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
target_compile_definitions(kernel_tests PRIVATE
  RSVP_PROGRAM="$<TARGET_FILE:rsvp>"
  RSVP_TARGETS="${PROJECT_BINARY_DIR}/tests/targets"
  RSVP_TARGET_SOURCES="${PROJECT_SOURCE_DIR}/tests/targets")
add_dependencies(kernel_tests rsvp)

foreach(name
    signal_handler signal_handler_static realigned last_call libc_callback fibers deep_recursion huge_frame
    tiny_calls tiny_calls_with_frame_pointers tiny_calls_with_debug_frame tiny_calls_stripped planted
    timed_waits ignored_signals large_transfers counts_signals dies_while_held blocks_everywhere)
  target_compile_options(target_${name} PRIVATE "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/imul.h")
  add_dependencies(kernel_tests target_${name})
endforeach()
