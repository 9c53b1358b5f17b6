# The real rsvp on real processes. The suites that measure shares or count frames get the machine to themselves.
rsvp_tests(system_tests LABEL system USES rsvp_capture nlohmann_json::nlohmann_json protozero::protozero
  ALONE CpuClocks DeepStacks Demo Graphics Paths PlantedHitches PythonPrograms PythonShares Resources Shares Stutters Toolkits WaitStorm
  Watch)
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
target_sources(system_tests PRIVATE ${support})
add_dependencies(system_tests rsvp profiled_programs)
target_compile_definitions(system_tests PRIVATE
  RSVP_PROGRAM="$<TARGET_FILE:rsvp>"
  RSVP_TARGETS="${PROJECT_BINARY_DIR}/tests/targets"
  RSVP_TOOLS="${PROJECT_SOURCE_DIR}/build-tools"
  RSVP_TARGET_SOURCES="${PROJECT_SOURCE_DIR}/tests/targets")

if(RSVP_WINDOW)
  add_dependencies(system_tests rsvp-demo)
  target_compile_definitions(system_tests PRIVATE RSVP_DEMO="$<TARGET_FILE:rsvp-demo>")
else()
  # These work the window, or the demo.
  file(GLOB system_sources CONFIGURE_DEPENDS *.cpp)
  foreach(source IN LISTS system_sources)
    file(STRINGS ${source} uses_window REGEX "window_on_xvfb\\.h|RSVP_DEMO")
    if(uses_window)
      set_source_files_properties(${source} PROPERTIES HEADER_FILE_ONLY ON)
    endif()
  endforeach()
endif()
