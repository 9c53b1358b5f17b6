# The Mach-O reader, built for this system and tested on files for macOS. Without zig and LLVM, which
# `scripts/install-packages macos` installs, the tests that need such files are skipped.
set(symbols ${PROJECT_SOURCE_DIR}/src/symbols)
set(tools ${PROJECT_SOURCE_DIR}/build-tools)
set(fixtures ${CMAKE_CURRENT_BINARY_DIR}/fixtures)
find_program(FIXTURE_zig zig HINTS ${tools}/zig/bin)
find_path(FIXTURE_llvm llvm-lipo PATHS /usr/lib/llvm-19/bin NO_DEFAULT_PATH)

rsvp_sources(reader_sources ${symbols}/macho EXCEPT unwind)
rsvp_sources(demangler_sources ${symbols}/demangle EXCEPT libiberty)
add_library(macho_reader STATIC ${reader_sources} ${demangler_sources} ${symbols}/function_search.cpp)
target_include_directories(macho_reader PUBLIC ${PROJECT_BINARY_DIR}/layers/symbols)
target_link_libraries(macho_reader PUBLIC rsvp_platform)

add_library(macho_fixture STATIC ../symbols/fixture.cpp support/macho_fixture.cpp)
target_include_directories(macho_fixture PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(macho_fixture PUBLIC macho_reader GTest::gmock)
target_compile_definitions(macho_fixture PRIVATE FIXTURE_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/programs"
  FIXTURE_BINARIES="${fixtures}" FIXTURE_LLVM="${FIXTURE_llvm}" FIXTURE_TOOLS="${tools}")
foreach(library macho_reader macho_fixture)
  target_compile_options(${library} PRIVATE -O0 -g1)
endforeach()

rsvp_tests(macho_tests LABEL unit USES macho_fixture)

file(GLOB programs CONFIGURE_DEPENDS programs/*)
foreach(cpu arm64 x86_64)
  # Unwind rules are about one CPU, so each has a test program of its own.
  add_subdirectory(unwind unwind_${cpu})

  if(FIXTURE_zig AND EXISTS ${FIXTURE_llvm}/ld64.lld)
    file(MAKE_DIRECTORY ${fixtures}/${cpu})
    add_custom_command(OUTPUT ${fixtures}/${cpu}/built
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build-fixtures ${FIXTURE_zig} ${FIXTURE_llvm} ${cpu}
      DEPENDS build-fixtures ${programs} ${PROJECT_SOURCE_DIR}/include/rsvp/rsvp.h
      WORKING_DIRECTORY ${fixtures}/${cpu} COMMENT "Building Mach-O fixtures for ${cpu}" VERBATIM)
    add_custom_target(macho_files_${cpu} DEPENDS ${fixtures}/${cpu}/built)
    add_dependencies(macho_fixture macho_files_${cpu})
  endif()
endforeach()
