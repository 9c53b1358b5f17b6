rsvp_tests(symbols_tests LABEL unit USES rsvp_symbols PkgConfig::elfutils)
include(fixtures.cmake)
add_dependencies(symbols_tests name_fixtures)
target_compile_definitions(symbols_tests PRIVATE
  FIXTURE_SOURCES="${fixture_sources}" FIXTURE_BINARIES="${fixture_binaries}")
