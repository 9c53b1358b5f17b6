# The real rsvp on real processes.
rsvp_tests(system_tests LABEL system USES rsvp_capture nlohmann_json::nlohmann_json)
add_dependencies(system_tests rsvp rsvp-demo profiled_programs)
target_compile_definitions(system_tests PRIVATE
  RSVP_PROGRAM="$<TARGET_FILE:rsvp>"
  RSVP_DEMO="$<TARGET_FILE:rsvp-demo>"
  RSVP_TARGETS="${PROJECT_BINARY_DIR}/tests/targets"
  RSVP_TARGET_SOURCES="${PROJECT_SOURCE_DIR}/tests/targets")
