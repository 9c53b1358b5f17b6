# Capture, analysis and the reports as they are built for Linux, above the platform and symbols layers of macOS.
rsvp_sources(symbol_sources ${PROJECT_SOURCE_DIR}/src/symbols EXCEPT elf libiberty)
add_library(simulated_mac_symbols OBJECT ${symbol_sources})
set_target_properties(simulated_mac_symbols PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(simulated_mac_symbols PRIVATE ${PROJECT_BINARY_DIR}/layers/symbols)
target_compile_options(simulated_mac_symbols PRIVATE -O0 -g1)
target_link_libraries(simulated_mac_symbols PRIVATE rsvp_platform PkgConfig::capstone)

rsvp_tests(macos_whole_tests LABEL system
  USES simulated_mac_x86_64 simulated_mac_symbols rsvp_app rsvp_markers nlohmann_json::nlohmann_json)
target_sources(macos_whole_tests PRIVATE marking_game.c)
