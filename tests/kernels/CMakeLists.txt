# These change kernel settings, so ctest does not know them: scripts/check-kernels runs them in virtual machines.
# A new check is a test in any *.cpp here. The programs of tests/targets that it profiles go in this list.
set(programs target_all_calls target_deadlocks target_deep_recursion target_family target_gathered_writes target_large_frame
  target_leaky_server target_line_server target_planted target_shielded target_ticks target_touches_pages target_wakes)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kernel_checks ${sources} ../system/support/child.cpp ../system/support/profiling.cpp)
target_include_directories(kernel_checks PRIVATE ..)
target_compile_options(kernel_checks PRIVATE -O0 -g1)
target_link_libraries(kernel_checks PRIVATE rsvp_platform nlohmann_json::nlohmann_json GTest::gmock)
target_compile_definitions(kernel_checks PRIVATE
  RSVP_PROGRAM="$<TARGET_FILE:rsvp>"
  RSVP_TARGETS="${PROJECT_BINARY_DIR}/tests/targets")
add_dependencies(kernel_checks rsvp ${programs})

list(PREPEND programs kernel_checks rsvp)
list(TRANSFORM programs REPLACE ".+" "$<TARGET_FILE:\\0>\n")
string(JOIN "" lines ${programs})
file(GENERATE OUTPUT programs.txt CONTENT "${lines}")
