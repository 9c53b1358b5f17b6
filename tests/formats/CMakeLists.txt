rsvp_tests(formats_tests LABEL unit USES rsvp_formats story)
target_compile_definitions(formats_tests PRIVATE RSVP_RECORDINGS="${CMAKE_CURRENT_SOURCE_DIR}")

if(RSVP_SANITIZE MATCHES fuzzer-no-link)
  add_subdirectory(fuzz)
endif()
